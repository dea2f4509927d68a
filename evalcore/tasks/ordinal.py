"""Classes that run from low to high, such as ratings. A near miss counts for less than a far one."""

import numpy as np
import pyarrow as pa

from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.predictions import Decisions, Predictions
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached
from evalcore.util.wording import quoted


class Ordinal(Multiclass):
    overview = ("ordinal_opening", "cards", "costs", "confusion_matrix")
    worst_first = "The farthest misses come first."

    def describe(self) -> str:
        return f"{len(self.classes)} ordered classes, from {quoted(self.classes[0])} up to {quoted(self.classes[-1])}"

    def leading_metrics(self) -> list[str]:
        return ["quadratic_kappa", "within_one", "steps_off", "accuracy", "f1"]

    def verdict_metric(self) -> str:
        return "quadratic_kappa"

    def _wrong_answers(self) -> Ints:
        """The far end of the scale."""
        return np.where(2 * self.truth.astype(np.intp) < len(self.classes), len(self.classes) - 1, 0)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return steps_off(self)[picked] + np.tanh(super().severity(decisions, picked)) / 3

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return super().answer_columns(decisions, picked) | {"Steps off": pa.array(steps_off(self)[picked].astype(int))}


@cached
def step_said(rows: Predictions) -> Floats:
    """An answer that is no class counts as the farthest one."""
    assert isinstance(rows, Ordinal) and rows.predicted is not None
    return np.where(rows.predicted < len(rows.classes), rows.predicted, rows._wrong_answers()).astype(float)


def steps_off(rows: Predictions) -> Floats:
    return np.abs(step_said(rows) - rows.truth)


def squared_steps_by_chance(rows: Predictions) -> Floats:
    """Its mean is the squared distance between a truth and an answer that are drawn apart."""
    truth, said = rows.truth.astype(float), step_said(rows)
    mean_truth, mean_said = rows.mean(truth), rows.mean(said)
    return (truth - mean_said) ** 2 + (said - mean_truth) ** 2 - (mean_truth - mean_said) ** 2
