"""What a threshold is to achieve."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Objective:
    """The least cost if there are costs, or else the best metric within the limits, or else the best F-score.

    A cost is a number or the name of a column. With a `prevalence`, outcomes are restated for that positive rate.
    With a `confidence`, the lowest recall and precision must hold on new rows with that probability.
    """

    beta: float = 1.0
    cost_fp: float | str | None = None
    cost_fn: float | str | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    confidence: float | None = None
    max_flagged: float | None = None
    prevalence: float | None = None

    @property
    def has_costs(self) -> bool:
        return self.cost_fp is not None and self.cost_fn is not None

    @property
    def has_minimum(self) -> bool:
        return (self.min_recall, self.min_precision) != (None, None)

    @property
    def has_limits(self) -> bool:
        return (self.min_recall, self.min_precision, self.max_flagged) != (None, None, None)

    @property
    def cost_columns(self) -> tuple[str | None, str | None]:
        """The columns that price a false alarm and a miss, where a column does."""
        return (
            self.cost_fp if isinstance(self.cost_fp, str) else None,
            self.cost_fn if isinstance(self.cost_fn, str) else None,
        )
