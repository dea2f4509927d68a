"""Any number of labels for each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import label_confusion
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.errors import Notice
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, TextTable
from evalcore.present.sections.classes import matrix_change
from evalcore.present.tasks.classification import ManyClassesPresenter, distance_figures, plain_count
from evalcore.present.tasks.controls import CompareControls, RowControls, SomeLabels, ThresholdControls
from evalcore.present.tasks.discrete import FOUND_OR_MISSED, RIGHT_OR_WRONG, split_bar
from evalcore.present.tasks.presenter import Json
from evalcore.stats.summary import Summary
from evalcore.tasks.multilabel import EXTRA, MISSED, Multilabel, labels_given
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, percent, rounded, sentences

_MOST_CALLS = 3  # to describe on one row


class MultilabelPresenter(ManyClassesPresenter[Multilabel]):
    presents = Multilabel
    class_noun = message("Label")

    def opening(self) -> Section:
        rows, counts = self.rows, self.analysis.summary.counts
        caught, actual, flagged = (float(part.sum()) for part in (counts.tp, counts.actual, counts.flagged))
        text = message(
            "The model finds {found} of {true_labels} and adds {wrong_labels}. It gets every label right on {share} of "
            "{rows}.",
            found=amount(caught),
            true_labels=counted("{count} true label", "{count} true labels", actual),
            wrong_labels=counted("{count} wrong one", "{count} wrong ones", flagged - caught),
            share=percent(self.analysis.metric("accuracy").value),
            rows=rows.words.count(rows.size),
        )
        if caught < actual:
            text = sentences(text, self.weakest_sentence())
        bars = split_bar(message("The true labels"), caught, actual, *FOUND_OR_MISSED)
        bars += split_bar(message("The labels that it gives"), caught, flagged, *RIGHT_OR_WRONG)
        return [Sentence(text, "answer"), Picture(bars)]

    def details(self) -> Section:
        """One label's matrix, beside every label's counts."""
        summary, labels = self.analysis.summary, self.rows.classes
        counts, thresholds = summary.counts, summary.thresholds
        lines = [
            [
                message("Label"),
                message("Found (TP)"),
                message("Missed (FN)"),
                message("Extra (FP)"),
                message("Absent (TN)"),
            ]
        ]
        for code, name in enumerate(self.rows.names):
            lines.append([name, *(amount(cell[code]) for cell in (counts.tp, counts.fn, counts.fp, counts.tn))])
        if thresholds:
            lines[0].append(message("Threshold"))
            for code, line in enumerate(lines[1:]):
                line.append(rounded(thresholds[code]) if code in thresholds else message("as in the file"))
        shown = labels.index(self.analysis.view.label) if self.analysis.view.label in labels else 0
        return [Matrix(label_confusion(summary, shown), True, TextTable(message("Each label's counts"), lines), shown)]

    def accuracy_sentence(self, right: str, total: str, nouns: str) -> str:
        return message("{right} of {total} {nouns} are wholly right.", right=right, total=total, nouns=nouns)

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
        return replace(super().threshold_controls(), question=message("Label"), is_for_each_label=True)

    def worst_first(self, chosen: RowFilter) -> str:
        return (
            super().worst_first(chosen)
            if self.rows.has_scores
            else message("Rows with the most wrong labels come first.")
        )

    def row_controls(self) -> RowControls:
        return replace(super().row_controls(), labels=self.rows.classes, directions=(EXTRA, MISSED))

    def correction_control(self) -> SomeLabels:
        return SomeLabels(self.rows.classes)

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        rows = summary.rows
        truth, predicted = (sets[np.array([row])].flags()[0] for sets in (rows.truth, labels_given(summary)))
        calls = [
            _call_sentence(rows.label(code), float(rows.scores[code][row]), threshold)
            for code, threshold in summary.thresholds.items()
            if truth[code] != predicted[code]
        ]
        return sentences(*calls[:_MOST_CALLS])

    def compare_controls(self, comparison: ModelComparison[Any]) -> CompareControls:
        return replace(super().compare_controls(comparison), matrix_labels=comparison.rows.classes)

    def matrix_change(self, comparison: ModelComparison[Any], name: str, label: int = 0) -> Section:
        both = (label_confusion(comparison.summaries[side], label) for side in (comparison.baseline, name))
        return matrix_change(comparison, name, *both)


def _call_sentence(name: str, score: float, threshold: float) -> str:
    figures = distance_figures(score, threshold)
    if score >= threshold:
        return message("{name} scores {score}, {gap} above the threshold of {threshold}.", name=name, **figures)
    return message("{name} scores {score}, {gap} below the threshold of {threshold}.", name=name, **figures)
