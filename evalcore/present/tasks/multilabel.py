"""Any number of labels for each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import label_confusion
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.errors import Notice
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, TextTable
from evalcore.present.sections.classes import matrix_change
from evalcore.present.tasks.classification import ManyClassesPresenter, distance_text, plain_count
from evalcore.present.tasks.controls import CompareControls, RowControls, SomeLabels, ThresholdControls
from evalcore.present.tasks.discrete import split_bar
from evalcore.present.tasks.presenter import Json
from evalcore.stats.summary import Summary
from evalcore.tasks.multilabel import EXTRA, MISSED, Multilabel, labels_given
from evalcore.util.wording import amount, percent, plural, rounded

_MOST_CALLS = 3  # to describe on one row


class MultilabelPresenter(ManyClassesPresenter[Multilabel]):
    presents = Multilabel
    class_noun = "Label"

    def opening(self) -> Section:
        rows, counts = self.rows, self.analysis.summary.counts
        caught, actual, flagged = (float(part.sum()) for part in (counts.tp, counts.actual, counts.flagged))
        text = (
            f"The model finds {amount(caught)} of {plural(actual, 'true label')} and adds "
            f"{plural(flagged - caught, 'wrong one')}. It gets every label right on "
            f"{percent(self.analysis.metric('accuracy').value)} of {rows.words.count(rows.size)}."
        )
        if caught < actual:
            text += self.weakest_sentence()
        bars = split_bar("The true labels", caught, actual, "found", "missed")
        bars += split_bar("The labels that it gives", caught, flagged, "right", "wrong")
        return [Sentence(text, "answer"), Picture(bars)]

    def details(self) -> Section:
        """One label's matrix, beside every label's counts."""
        summary, labels = self.analysis.summary, self.rows.classes
        counts, thresholds = summary.counts, summary.thresholds
        lines = [["Label", "Found (TP)", "Missed (FN)", "Extra (FP)", "Absent (TN)"]]
        for code, name in enumerate(self.rows.names):
            lines.append([name, *(amount(cell[code]) for cell in (counts.tp, counts.fn, counts.fp, counts.tn))])
        if thresholds:
            lines[0].append("Threshold")
            for code, line in enumerate(lines[1:]):
                line.append(rounded(thresholds[code]) if code in thresholds else "as in the file")
        shown = labels.index(self.analysis.view.label) if self.analysis.view.label in labels else 0
        return [Matrix(label_confusion(summary, shown), True, TextTable("Each label's counts", lines), shown)]

    def plain_words(self, metric: Metric) -> str:
        return f"{self.share_right()} are wholly right." if metric is ACCURACY else super().plain_words(metric)

    def remarks_on_answers(self) -> list[Notice | None]:
        summary, average = self.analysis.summary, self.analysis.view.average
        return [remarks.never_true_notice(summary, average), remarks.never_predicted_notice(summary, average)]

    def json(self) -> Json:
        """A label that is only ever predicted is no class."""
        labels, known = self.rows.classes, {*self.rows.scores, *np.unique(self.rows.truth.labels).tolist()}
        return super().json() | {
            "classes": [label for code, label in enumerate(labels) if code in known],
            "thresholds": {labels[code]: value for code, value in self.analysis.rule.thresholds},
        }

    def confusion_json(self, summary: Summary[Any]) -> Json:
        return {
            label: {cell: plain_count(getattr(summary.counts, cell)[code]) for cell in ("tp", "fp", "fn", "tn")}
            for code, label in enumerate(summary.rows.classes)
        }

    def threshold_controls(self) -> ThresholdControls:
        return replace(super().threshold_controls(), question="Label", is_for_each_label=True)

    def worst_first(self, chosen: RowFilter) -> str:
        return super().worst_first(chosen) if self.rows.has_scores else "Rows with the most wrong labels come first."

    def row_controls(self) -> RowControls:
        return replace(super().row_controls(), labels=self.rows.classes, directions=(EXTRA, MISSED))

    def correction_control(self) -> SomeLabels:
        return SomeLabels(self.rows.classes)

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        rows = summary.rows
        truth, predicted = (sets[np.array([row])].flags()[0] for sets in (rows.truth, labels_given(summary)))
        calls = [
            f"{rows.label(code)} scores {distance_text(float(rows.scores[code][row]), threshold)}."
            for code, threshold in summary.thresholds.items()
            if truth[code] != predicted[code]
        ]
        return " ".join(calls[:_MOST_CALLS])

    def compare_controls(self, comparison: ModelComparison[Any]) -> CompareControls:
        return replace(super().compare_controls(comparison), matrix_labels=comparison.rows.classes)

    def matrix_change(self, comparison: ModelComparison[Any], name: str, label: int = 0) -> Section:
        both = (label_confusion(comparison.summaries[side], label) for side in (comparison.baseline, name))
        return matrix_change(comparison, name, *both)
