"""What a model's scores claim about each row, beside what happened. Blind spots are sought in these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalcore.data.prices import Prices
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.messages import message

OutcomeKind = Literal["class", "right", "value", "band"]
# From some rows, what is expected of each, and a correction to that, to the loss on each.
Losses = Callable[[Ints, Floats, Floats], Floats]

_SUREST = 1e-6  # keeps the log loss of a certain claim finite


@dataclass(frozen=True, eq=False)
class Outcome:
    """One thing that the model states for each row.

    Attributes:
        kind: That the row is of the class `code`, that its answer is right, its value, or that it lies in the band.
        actual: What happened: a value, or else a flag.
        stated: What the model said: any number that rises with the outcome.
        is_at_face_value: Whether `stated` is meant as the probability or the value itself.
        known: Marks the rows that have both, if some do not.
        loss: Names the loss by which a correction is judged. Unless `losses` gives it, it is log loss.
        whole_loss: The model's mean loss on all its outcomes, if this is one of several.
        costs: Like `losses`, for the best decisions under the user's costs.
    """

    kind: OutcomeKind
    actual: Array
    stated: Array
    is_at_face_value: bool
    code: int | None = None
    known: Bools | None = None
    loss: str = message("log loss")
    losses: Losses | None = None
    whole_loss: Callable[[], float] | None = None
    costs: Callable[[Prices], Losses] | None = None

    @property
    def is_share(self) -> bool:
        return self.kind != "value"

    def row_losses(self, picked: Ints, expected: Floats, correction: Floats) -> Floats:
        if self.losses is not None:
            return self.losses(picked, expected, correction)
        return log_losses(self.actual[picked], expected + correction)


def log_losses(happened: Array, probability: Floats) -> Floats:
    """−log of the probability that was given to what happened."""
    return -np.log(np.clip(np.where(happened, probability, 1 - probability), _SUREST, 1))
