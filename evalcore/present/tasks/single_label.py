"""What binary and multiclass tasks share: a confusion matrix, and probabilities that can be judged."""

from collections.abc import Iterator
from typing import Any, ClassVar

from typing_extensions import TypeVar

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import MOST_CLASSES, confusion, most_confused
from evalcore.analysis.findings import classes, general
from evalcore.analysis.findings.finding import Finding
from evalcore.metrics.calibration import reliability
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Folded, Section
from evalcore.present.sections.classes import matrix_change
from evalcore.present.sections.thresholds import calibration
from evalcore.present.tasks.classification import ClassificationPresenter, plain_count
from evalcore.present.tasks.presenter import Json
from evalcore.stats.summary import Summary
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.messages import message
from evalcore.util.wording import percent

Task_co = TypeVar("Task_co", bound=SingleLabel, covariant=True)

_MOST_DENSE_CLASSES = 20  # past this, the JSON leaves out the empty cells of the matrix
_ONE_CLASS_DOMINATES = 0.9


class SingleLabelPresenter(ClassificationPresenter[Task_co]):
    presents: ClassVar[type] = SingleLabel
    stated_class: ClassVar[str]  # the one whose probability is judged

    def card_baseline(self, metric: Metric) -> tuple[str, float | None]:
        if metric.key != "ece" or not self._has_calibration:
            return super().card_baseline(metric)
        by_chance = reliability(self.rows).ece_if_calibrated
        return message("A calibrated model would score {value}", value=percent(by_chance)), by_chance

    def card_caveat(self) -> str:
        """Beside a rare class, even a good model's accuracy must not pass for success."""
        baseline = self.analysis.baseline("accuracy") or 0
        if baseline < _ONE_CLASS_DOMINATES or classes.is_accuracy_a_trap(self.analysis):  # then a finding says it
            return ""
        accuracy, guess = percent(self.analysis.metric("accuracy").value), self.rows.baseline()[0]
        return message(
            "Accuracy ({accuracy}) says little here: always guessing {answer} already scores {baseline}.",
            accuracy=accuracy,
            answer=guess,
            baseline=percent(baseline),
        )

    def too_good(self) -> Iterator[Finding]:
        return general.too_good(self.analysis, "balanced_accuracy")

    def confusion_json(self, summary: Summary[Any]) -> Json:
        """By true and then predicted label."""
        labels, answers = summary.rows.classes, summary.rows.answers
        listed = answers if len(answers) <= _MOST_DENSE_CLASSES else ()
        matrix: dict[str, dict[str, float]] = {label: dict.fromkeys(listed, 0) for label in labels}
        for truth, predicted, count in zip(*summary.cells.answers, summary.cells.sample_weight, strict=True):
            matrix[labels[truth]][answers[predicted]] = plain_count(count)
        return matrix

    @property
    def _has_calibration(self) -> bool:
        return self.rows.has_scores and self.analysis.metric("ece").value is not None

    def calibration_fold(self) -> Section:
        if not self.rows.has_scores:
            return []
        title = message("Calibration: can the probabilities be believed?")
        return [Folded("calibration", title, lambda: calibration(self.analysis, self.stated_class))]

    def calibration_report(self) -> Section:
        return calibration(self.analysis, self.stated_class) if self._has_calibration else []

    def matrix_change(self, comparison: ModelComparison[Any], name: str, label: int = 0) -> Section:
        both = [comparison.summaries[side] for side in (comparison.baseline, name)]
        shown = most_confused(both, MOST_CLASSES)
        return matrix_change(comparison, name, *(confusion(summary, shown) for summary in both))
