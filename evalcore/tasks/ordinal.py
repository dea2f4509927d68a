"""Classes that run from low to high, such as ratings. A near miss counts for less than a far one."""

import numpy as np
import pyarrow as pa

from evalcore.tasks.decisions import Decisions
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached_property
from evalcore.util.wording import quoted


class Ordinal(Multiclass):
    task = "ordinal"
    variant_of = Multiclass.task
    variant_needs = "its classes from low to high (--order)"

    def describe(self) -> str:
        return f"{len(self.classes)} ordered classes, from {quoted(self.classes[0])} up to {quoted(self.classes[-1])}"

    def leading_metrics(self) -> list[str]:
        return ["quadratic_kappa", "within_one", "steps_off", "accuracy", "f1"]

    def verdict_metric(self) -> str:
        return "quadratic_kappa"

    @cached_property
    def predicted_step(self) -> Floats:
        """An answer that is no class counts as the far end of the scale."""
        predicted, size = self.decide({}), len(self.classes)
        far_end = np.where(2 * self.truth.astype(np.intp) < size, size - 1, 0)
        return np.where(predicted < size, predicted, far_end).astype(float)

    def steps_off(self) -> Floats:
        return np.abs(self.predicted_step - self.truth)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        """By distance. The confidence, squeezed to a third of a step, only breaks ties."""
        return self.steps_off()[picked] + np.tanh(super().severity(decisions, picked)) / 3

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return super().answer_columns(decisions, picked) | {"Steps off": pa.array(self.steps_off()[picked].astype(int))}
