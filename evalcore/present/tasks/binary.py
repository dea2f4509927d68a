"""Two classes, of which one is sought."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import confusion
from evalcore.analysis.findings import classes, general, scores
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.slices import Weakness
from evalcore.errors import Notice
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, Slider, Working
from evalcore.present.figures.comparison import curve_figures
from evalcore.present.figures.curves import gains_figure, pr_figure, roc_figure, swept
from evalcore.present.figures.style import Figure
from evalcore.present.sections.thresholds import best_threshold, cost_sentence, gains
from evalcore.present.slider import slider_data
from evalcore.present.tasks.classification import distance_figures
from evalcore.present.tasks.controls import RowControls, ThresholdControls
from evalcore.present.tasks.discrete import FOUND_OR_MISSED, split_bar
from evalcore.present.tasks.presenter import Json, own_threshold
from evalcore.present.tasks.single_label import SingleLabelPresenter
from evalcore.present.working import of_one_class
from evalcore.stats.ranking import sides
from evalcore.stats.summary import Summary
from evalcore.tables.labels import in_order
from evalcore.tasks.binary import FALSE_ALARM, FALSE_ALARMS, MISS, MISSES, NO_CLASS, Binary
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, counted, number, percent, rounded, sentences

_STEPS_OF_A_REPORTS_SLIDER = 400


class BinaryPresenter(SingleLabelPresenter[Binary]):
    presents = Binary
    stated_class = message("the positive class")

    @property
    def _positive(self) -> str:
        return self.rows.label(1)

    @property
    def _is_against_rest(self) -> bool:
        return not isinstance(self.analysis.original, Binary)

    # The Overview.

    def opening(self) -> Section:
        counts, words = self.analysis.summary.counts.of_class(1), self.rows.words
        caught, actual, flagged = float(counts.tp), float(counts.actual), float(counts.flagged)
        text = self._main_sentence(caught, actual, flagged)
        if self.rows.weights is not None:
            text = sentences(text, message("Each {noun} counts as much as its weight.", noun=words.noun))
        costs: Section = [Sentence(cost_sentence(self.analysis))] if self.analysis.view.has_costs else []
        positives = message("The {nouns} that truly are {name}", nouns=words.nouns, name=self._positive)
        flags = message("The {nouns} that it flags", nouns=words.nouns)
        bars = split_bar(positives, caught, actual, *FOUND_OR_MISSED)
        bars += split_bar(flags, caught, flagged, message_in("bar", "rightly"), message_in("bar", "wrongly"))
        return [Sentence(text, "answer"), *costs, Picture(bars)]

    def _main_sentence(self, caught: float, actual: float, flagged: float) -> str:
        label, words = self._positive, self.rows.words
        if not actual:
            return message(
                "No {noun} is truly {name}, and the model flags {rows}.",
                noun=words.noun,
                name=label,
                rows=words.count(flagged),
            )
        if not flagged:
            return message(
                "The model never predicts {name}, so it finds none of the {rows} of that class.",
                name=label,
                rows=words.count(actual),
            )
        recall, precision = (percent(self.analysis.metric(key).value) for key in ("recall", "precision"))
        return message(
            "The model finds {found} of the {rows} of class {name} ({recall}). It flags {flagged} to do so, or "
            "{share} of all, and {precision} of those flags are right.",
            found=amount(caught),
            rows=words.count(actual),
            name=label,
            recall=recall,
            flagged=words.count(flagged),
            share=percent(flagged / self.rows.total_weight),
            precision=precision,
        )

    def details(self) -> Section:
        return [Matrix(confusion(self.analysis.summary, [0, 1]), is_two_sided=True)]

    def scope_parts(self) -> list[str]:
        return [message("positive class {name}", name=self._positive)]

    def narrowing(self) -> str:
        return message("Showing {name} against the rest.", name=self._positive) if self._is_against_rest else ""

    def positive_choices(self) -> tuple[str, ...]:
        return () if self._is_against_rest else self.rows.classes

    def plain_words(self, metric: Metric) -> str:
        """The opening has given the counts."""
        if metric.key == "recall":
            return message("The share of {name} that is found.", name=self._positive)
        if metric.key == "precision":
            return message("The share of flags that are right.")
        return super().plain_words(metric)

    def decision_sentence(self) -> str:
        if (threshold := self.analysis.threshold) is None:
            return message("The decisions are those in the file.")
        return message(
            "It answers {name} if the score is {threshold} or more.", name=self._positive, threshold=rounded(threshold)
        )

    def glosses(self) -> Mapping[str, str]:
        return {
            "recall": message("the share of {name} that is found", name=self._positive),
            "precision": message("the share of flags that are right"),
        }

    def curves(self) -> dict[str, Figure]:
        if not self.rows.scores:
            return {}
        curve = swept(self.analysis, self.rows)
        return {"Precision and recall": pr_figure([curve]), "ROC": roc_figure([curve]), "Gains": gains_figure(curve)}

    def slow_steps(self) -> Iterator[object]:
        if self.rows.scores:
            yield slider_data(self.analysis)
            yield self.analysis.optimum().on_new_rows
            yield [side.order for side in sides(self.rows)]  # for a cost column

    # Notices and findings.

    def remarks_on_answers(self) -> list[Notice | None]:
        summary = self.analysis.summary
        return [
            *super().remarks_on_answers(),
            remarks.never_true_notice(summary, self.analysis.view.average, first_code=2),
            remarks.other_names_notice(summary),
            remarks.clipped_notice(self.rows),
        ]

    def too_good(self) -> Iterator[Finding]:
        return general.too_good(self.analysis, "roc_auc") if self.rows.scores else super().too_good()

    def too_few_in_classes(self) -> Iterator[Finding]:
        return classes.too_few_of_one_class(self.analysis)

    def slow_findings(self) -> Iterator[Finding]:
        yield from scores.no_better_than_chance(self.analysis)
        yield from super().slow_findings()
        yield from scores.better_threshold(self.analysis)
        yield from scores.suspect_labels(self.analysis)
        yield from scores.miscalibrated(self.analysis)

    def json(self) -> Json:
        return super().json() | {"classes": in_order(self.rows.classes), "positive": self.rows.classes[1]}

    # Thresholds.

    def threshold_controls(self) -> ThresholdControls:
        if self.analysis.whole.scores:
            return ThresholdControls()
        problem = message(
            "A threshold needs the model's scores. Add a column with the probability of the positive class, such as "
            "“score”, and upload the file again."
        )
        return ThresholdControls(problem)

    def working(self, metric: Metric) -> Working:
        return of_one_class(self.analysis, metric)

    def live_slider(self) -> Section:
        if not self.rows.scores:
            return []
        data = slider_data(self.analysis, _STEPS_OF_A_REPORTS_SLIDER)
        # The page has the cards and the matrix already. The slider's sentence gives all but the cost.
        cards = [card for card in data["cards"] if card[1] == "cost"]
        return [Slider(data | {"cards": cards, "lacksMatrix": True})]

    def threshold_report(self) -> tuple[str, Section]:
        return message("The best threshold"), [
            *best_threshold(self.analysis),
            *gains(self.analysis),
        ] if self.rows.scores else []

    # Mistakes.

    def kinds_of_mistake(self) -> list[str]:
        counts = self.analysis.summary.row_counts
        kinds = [_false_alarms(float(counts.fp[1])), counted("{count} miss", "{count} misses", float(counts.fn[1]))]
        if classless := float(counts.fn[0] - counts.fp[1]):
            kinds.append(
                counted(
                    "{count} negative answered with no class", "{count} negatives answered with no class", classless
                )
            )
        return kinds

    def row_controls(self) -> RowControls:
        return replace(super().row_controls(), directions=(FALSE_ALARM, MISS))

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        rows = summary.rows
        if not rows.scores or (rows.unscored is not None and rows.unscored[row]):
            return ""
        score = float(rows.score[row])
        if summary.thresholds:
            figures = distance_figures(score, summary.thresholds[1])
            if score >= summary.thresholds[1]:
                return message("Its score is {score}, {gap} above the threshold of {threshold}.", **figures)
            return message("Its score is {score}, {gap} below the threshold of {threshold}.", **figures)
        is_otherwise = summary.predicted != summary.predicted[row]
        if not is_otherwise.any():
            return message("Its score is {score}.", score=number(score))
        gap = float(np.abs(rows.score[is_otherwise] - score).min())
        return message(
            "Its score is {score}, {gap} from the nearest row predicted otherwise.",
            score=number(score),
            gap=number(gap),
        )

    # Slices.

    def group_metric(self) -> str:
        return "fnr"

    def fault_text(self, weakness: Weakness) -> str:
        rate, nouns = weakness.text(weakness.rate), self.rows.words.nouns
        if weakness.kind == MISSES:
            return message("misses {share} of the {name} {nouns}", share=rate, name=self._positive, nouns=nouns)
        if weakness.kind == FALSE_ALARMS:
            return message(
                "wrongly flags {share} of the {name} {nouns}", share=rate, name=self.rows.label(0), nouns=nouns
            )
        if weakness.kind == NO_CLASS:
            return message("gives no proper answer on {share} of the {nouns}", share=rate, nouns=nouns)
        return super().fault_text(weakness)

    def errors_text(self, weakness: Weakness, rate: str) -> str:
        if weakness.kind == MISSES:
            size = self.rows.words.count(weakness.among)
            return message("misses {share} of its {rows} that are {name}", share=rate, rows=size, name=self._positive)
        if weakness.kind == FALSE_ALARMS:
            return counted(
                "false alarms on {share} of its {count} negative",
                "false alarms on {share} of its {count} negatives",
                weakness.among,
                share=rate,
            )
        if weakness.kind == NO_CLASS:
            return message("answers with no class on {share}", share=rate)
        return super().errors_text(weakness, rate)

    # Comparisons.

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        new, old = (comparison.summaries[side].counts for side in (name, comparison.baseline))
        figures = {
            "found": self.rows.words.count(new.tp[1], self._positive),
            "baseline_found": amount(old.tp[1]),
            "alarms": _false_alarms(new.fp[1]),
            "baseline_alarms": amount(old.fp[1]),
        }
        if threshold := own_threshold(comparison, name):
            return message(
                "It finds {found} against {baseline_found}, with {alarms} against {baseline_alarms} (at a threshold "
                "of {threshold}).",
                threshold=threshold,
                **figures,
            )
        return message("It finds {found} against {baseline_found}, with {alarms} against {baseline_alarms}.", **figures)

    def compared_curves(self, comparison: ModelComparison[Any]) -> dict[str, Figure]:
        return curve_figures(comparison)


def _false_alarms(size: float) -> str:
    return counted("{count} false alarm", "{count} false alarms", size)
