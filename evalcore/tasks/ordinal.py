"""Classes that run from low to high, such as ratings. A near miss counts for less than a far one."""

import numpy as np
import pyarrow as pa

from evalcore.tasks.decisions import Decisions
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Floats, Ints
from evalcore.util.cache import cached_property
from evalcore.util.messages import message
from evalcore.util.wording import quoted


class Ordinal(Multiclass):
    task = "ordinal"
    variant_of = Multiclass.task
    variant_needs = message("its classes from low to high (--order)")

    def describe(self) -> str:
        return message(
            "{count} ordered classes, from {lowest} up to {highest}",
            count=len(self.classes),
            lowest=quoted(self.classes[0]),
            highest=quoted(self.classes[-1]),
        )

    def leading_metrics(self) -> list[str]:
        return ["quadratic_kappa", "within_one", "steps_off", "accuracy", "f1"]

    def verdict_metric(self) -> str:
        return "quadratic_kappa"

    def _codes_worth_guessing(self) -> list[int]:
        """Also the median, which is the fewest steps off, and the class that has the most rows within one step."""
        weights = self.class_weights
        median = np.searchsorted(np.cumsum(weights), weights.sum() / 2)
        return [*super()._codes_worth_guessing(), int(median), int(np.convolve(weights, [1, 1, 1])[1:-1].argmax())]

    def _wrong_answers(self, picked: Ints | slice) -> Ints:
        """The far end of the scale."""
        size = len(self.classes)
        return np.where(2 * self.truth[picked].astype(np.intp) < size, size - 1, 0)

    @cached_property
    def predicted_step(self) -> Floats:
        """An answer that is no class counts as the farthest one."""
        predicted = self.decide({})
        return np.where(predicted < len(self.classes), predicted, self._wrong_answers(slice(None))).astype(float)

    def steps_off(self) -> Floats:
        return np.abs(self.predicted_step - self.truth)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        """By distance. The confidence, squeezed to a third of a step, only breaks ties."""
        return self.steps_off()[picked] + np.tanh(super().severity(decisions, picked)) / 3

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return super().answer_columns(decisions, picked) | {
            message("Steps off"): pa.array(self.steps_off()[picked].astype(int))
        }
