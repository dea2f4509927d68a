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
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, Slider
from evalcore.present.figures.comparison import curve_figures
from evalcore.present.figures.curves import gains_figure, pr_figure, roc_figure, swept
from evalcore.present.figures.style import Figure
from evalcore.present.sections.thresholds import best_threshold, cost_sentence, gains
from evalcore.present.slider import slider_data
from evalcore.present.tasks.classification import distance_text, needs_scores
from evalcore.present.tasks.controls import RowControls, ThresholdControls
from evalcore.present.tasks.discrete import split_bar
from evalcore.present.tasks.presenter import Json, at_own_threshold
from evalcore.present.tasks.single_label import SingleLabelPresenter
from evalcore.stats.ranking import sides
from evalcore.stats.summary import Summary
from evalcore.tables.labels import in_order
from evalcore.tasks.binary import FALSE_ALARM, MISS, Binary
from evalcore.util.wording import amount, joined, number, percent, plural, rounded

_STEPS_OF_A_REPORTS_SLIDER = 400


class BinaryPresenter(SingleLabelPresenter[Binary]):
    presents = Binary
    stated_class = "the positive class"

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
        sentences = [self._main_sentence(caught, actual, flagged)]
        if self.rows.weights is not None:
            sentences.append(f"Each {words.noun} counts as much as its weight.")
        costs: Section = [Sentence(cost_sentence(self.analysis))] if self.analysis.view.has_costs else []
        bars = split_bar(f"The {words.nouns} that truly are {self._positive}", caught, actual, "found", "missed")
        bars += split_bar(f"The {words.nouns} that it flags", caught, flagged, "rightly", "wrongly")
        return [Sentence(" ".join(sentences), "answer"), *costs, Picture(bars)]

    def _main_sentence(self, caught: float, actual: float, flagged: float) -> str:
        label, words = self._positive, self.rows.words
        if not actual:
            return f"No {words.noun} is truly {label}, and the model flags {words.count(flagged)}."
        if not flagged:
            return f"The model never predicts {label}, so it finds none of the {words.count(actual)} of that class."
        recall, precision = (percent(self.analysis.metric(key).value) for key in ("recall", "precision"))
        return (
            f"The model finds {amount(caught)} of the {words.count(actual)} of class {label} ({recall}). It flags "
            f"{words.count(flagged)} to do so, or {percent(flagged / self.rows.total_weight)} of all, and "
            f"{precision} of those flags are right."
        )

    def details(self) -> Section:
        return [Matrix(confusion(self.analysis.summary, [0, 1]), is_two_sided=True)]

    def scope_parts(self) -> list[str]:
        return [f"positive class {self._positive}"]

    def narrowing(self) -> str:
        return f"Showing {self._positive} against the rest." if self._is_against_rest else ""

    def positive_choices(self) -> tuple[str, ...]:
        return () if self._is_against_rest else self.rows.classes

    def plain_words(self, metric: Metric) -> str:
        """The opening has given the counts."""
        gloss = self.glosses().get(metric.key)
        return f"{gloss[0].upper()}{gloss[1:]}." if gloss else super().plain_words(metric)

    def decision_sentence(self) -> str:
        if (threshold := self.analysis.threshold) is None:
            return "The decisions are those in the file."
        return f"It answers {self._positive} if the score is {rounded(threshold)} or more."

    def glosses(self) -> Mapping[str, str]:
        return {
            "recall": f"the share of {self._positive} that is found",
            "precision": "the share of flags that are right",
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
        return ThresholdControls(needs_scores("with the probability of the positive class, such as “score”"))

    def live_slider(self) -> Section:
        if not self.rows.scores:
            return []
        data = slider_data(self.analysis, _STEPS_OF_A_REPORTS_SLIDER)
        # The page has the cards and the matrix already. The slider's sentence gives all but the cost.
        cards = [card for card in data["cards"] if card[1] == "cost"]
        return [Slider(data | {"cards": cards, "lacksMatrix": True})]

    def threshold_report(self) -> tuple[str, Section]:
        return "The best threshold", [*best_threshold(self.analysis), *gains(self.analysis)] if self.rows.scores else []

    # Mistakes.

    def kinds_of_mistake(self) -> str:
        counts = self.analysis.summary.row_counts
        kinds = [plural(float(counts.fp[1]), FALSE_ALARM), plural(float(counts.fn[1]), MISS, "misses")]
        if classless := float(counts.fn[0] - counts.fp[1]):
            kinds.append(f"{plural(classless, 'negative')} answered with no class")
        return f": {joined(kinds)}"

    def row_controls(self) -> RowControls:
        return replace(super().row_controls(), directions=(FALSE_ALARM, MISS))

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        rows = summary.rows
        if not rows.scores or (rows.unscored is not None and rows.unscored[row]):
            return ""
        score = float(rows.score[row])
        if summary.thresholds:
            return f"Its score is {distance_text(score, summary.thresholds[1])}."
        is_otherwise = summary.predicted != summary.predicted[row]
        if not is_otherwise.any():
            return f"Its score is {number(score)}."
        gap = float(np.abs(rows.score[is_otherwise] - score).min())
        return f"Its score is {number(score)}, {number(gap)} from the nearest row predicted otherwise."

    # Slices.

    def group_metric(self) -> str:
        return "fnr"

    def fault_text(self, weakness: Weakness) -> str:
        rate, nouns = weakness.text(weakness.rate), self.rows.words.nouns
        texts = {
            "misses": f"misses {rate} of the {self._positive} {nouns}",
            "false alarms": f"wrongly flags {rate} of the {self.rows.label(0)} {nouns}",
            "no class": f"gives no proper answer on {rate} of the {nouns}",
        }
        return texts.get(weakness.kind) or super().fault_text(weakness)

    def errors_text(self, weakness: Weakness, rate: str) -> str:
        texts = {
            "misses": f"misses {rate} of its {self.rows.words.count(weakness.among)} that are {self._positive}",
            "false alarms": f"false alarms on {rate} of its {plural(weakness.among, 'negative')}",
            "no class": f"answers with no class on {rate}",
        }
        return texts.get(weakness.kind) or super().errors_text(weakness, rate)

    # Comparisons.

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        new, old = (comparison.summaries[side].counts for side in (name, comparison.baseline))
        return (
            f"It finds {self.rows.words.count(new.tp[1], self._positive)} against {amount(old.tp[1])}, with "
            f"{plural(new.fp[1], FALSE_ALARM)} against {amount(old.fp[1])}{at_own_threshold(comparison, name)}."
        )

    def compared_curves(self, comparison: ModelComparison[Any]) -> dict[str, Figure]:
        return curve_figures(comparison)
