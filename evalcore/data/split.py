"""Which rows trained the model, which tuned it and which test it."""

from dataclasses import dataclass

from evalcore.tables.conditions import Condition


@dataclass(frozen=True, eq=False)
class Split:
    """`parts` holds the condition for each part that has rows, from the training rows to the test rows."""

    column: str
    parts: dict[str, Condition]

    @property
    def reported(self) -> str:
        """The part furthest from training: the test rows if there are any."""
        return list(self.parts)[-1]
