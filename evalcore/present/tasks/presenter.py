"""What the pages, the report, the terminal and the JSON ask of a task. These defaults suit errors that have a size."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.findings import general
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice, Weakness
from evalcore.errors import Notice
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Card, Section, Sentence, TextRows, Working
from evalcore.present.cells import Cell
from evalcore.present.figures.style import Figure
from evalcore.present.slice_findings import leaks_and_faults
from evalcore.present.tasks.controls import (
    Abstention,
    CompareControls,
    CorrectionControl,
    CostControl,
    RowControls,
    ThresholdControls,
)
from evalcore.present.working import in_words
from evalcore.stats.summary import Summary
from evalcore.tasks.decisions import COSTLY, RELATIVE, SHARE_OF_TOTAL, Task_co
from evalcore.tasks.predictions import COST_PER_ROW, Predictions
from evalcore.util.arrays import Ints
from evalcore.util.cache import cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import COMMA, amount, mid_sentence, number, rounded, sentences, separated

Json = dict[str, Any]


class Presenter(Generic[Task_co]):
    presents: ClassVar[type] = Predictions
    errors_noun: ClassVar[str] = message_in("total", "error")  # as in “explains 40% of the error”

    def __init__(self, analysis: Analysis[Task_co]) -> None:
        self.analysis = analysis

    @property
    def rows(self) -> Task_co:
        return self.analysis.rows

    # The Overview.

    def opening(self) -> Section:
        """The answer to “how good is it?”, in plain words and in one picture."""
        metric = self.analysis.catalogue[self.analysis.verdict_metric]
        value = metric.text(self.analysis.metric(metric.key).value)
        size = self.rows.words.count(self.rows.size)
        return [
            Sentence(message("{metric} is {value} on {rows}.", metric=metric.label, value=value, rows=size), "answer")
        ]

    def details(self) -> Section:
        """What follows the cards."""
        return []

    def cost_control(self) -> CostControl | None:
        """Where the Overview takes the costs of mistakes, if it does."""
        return None

    def decision_sentence(self) -> str:
        """How an output becomes a decision, if there is anything to say."""
        return ""

    def class_table(self) -> Section:
        """It starts with its heading."""
        return []

    def scope_parts(self) -> list[str]:
        """What else the numbers are for, beside which rows."""
        return []

    def narrowing(self) -> str:
        """A sentence, if the view shows only a part of what the model answers."""
        return ""

    def positive_choices(self) -> tuple[str, ...]:
        """The classes that could be the positive one. The one that is comes last."""
        return ()

    def suggested_order(self) -> tuple[str, ...]:
        """The classes from low to high, if they look ordered but were not read so."""
        return ()

    def plain_words(self, metric: Metric) -> str:
        """What a card's value means."""
        return metric.meaning

    def working(self, metric: Metric) -> Working:
        return in_words(self.analysis, metric)

    def card_baseline(self, metric: Metric) -> tuple[str, float | None]:
        """What to hold a card's value against, in words and as a number."""
        if (guess := self.analysis.blind_guess(metric.key)) is None:
            return "", None
        value = message("undefined") if guess.value is None else metric.text(guess.value)
        return message("{guess}: {value}", guess=guess.title, value=value), guess.value

    def card_caveat(self) -> str:
        return ""

    def more_cards(self) -> list[Card]:
        """Figures that are not in the catalogue."""
        return []

    def glosses(self) -> Mapping[str, str]:
        """By key, a few words on a metric for a target's reader."""
        return {}

    def curves(self) -> dict[str, Figure]:
        """Figures that only the API gives, since the pages draw them live."""
        return {}

    def slow_steps(self) -> Iterator[object]:
        """Works out, step by step, what its other pages will ask for."""
        yield from ()

    # Notices and findings.

    @cached_property
    def notices(self) -> list[Notice]:
        analysis = self.analysis
        notices = (
            remarks.training_rows_notice(analysis),
            *self.remarks_on_settings(),
            *analysis.whole.notices,
            *remarks.left_out_notices(self.rows),
            *self.remarks_on_answers(),
        )
        return [analysis.disclosed_notice(notice) for notice in notices if notice is not None]

    def remarks_on_settings(self) -> list[Notice | None]:
        return []

    def remarks_on_answers(self) -> list[Notice | None]:
        return []

    def quick_findings(self) -> Iterator[Finding]:
        """What casts doubt on every number. These come first, and need no more work than the cards."""
        yield from self.doubtful_input()
        yield from general.too_few(self.analysis)

    def slow_findings(self) -> Iterator[Finding]:
        yield from leaks_and_faults(self)
        yield from general.overfitted(self.analysis)
        yield from self.better_model()

    def doubtful_input(self) -> Iterator[Finding]:
        return (Finding("doubtful_input", notice.text, "reading") for notice in self.notices if notice.is_warning)

    def better_model(self) -> Iterator[Finding]:
        if (lead := general.better_model(self.analysis)) is not None:
            comparison, name = lead
            verdict = message("{model} is clearly better than this model.", model=name)
            yield Finding(
                "better_model", sentences(verdict, self.difference_in_counts(comparison, name)), "compare", name
            )

    # The JSON.

    def json(self) -> Json:
        """Its own keys of an evaluation, and its values for the shared keys that it does not leave empty."""
        return {}

    def confusion_json(self, summary: Summary[Any]) -> Json:
        return {}

    # Thresholds.

    def threshold_controls(self) -> ThresholdControls:
        problem = message(
            "These predictions have no classes, so they have no threshold. See their errors on the Overview."
        )
        return ThresholdControls(problem, may_have_scores=False)

    has_rule_on_overview = False  # predicted numbers can have a rule, though they have no Threshold page

    def offers_threshold_page(self) -> bool:
        return False

    def live_slider(self) -> Section:
        return []

    def threshold_report(self) -> tuple[str, Section]:
        """A title, and what a report says under it."""
        return message("Thresholds"), []

    def abstention(self) -> Abstention | None:
        return None

    def calibration_fold(self) -> Section:
        return []

    def calibration_report(self) -> Section:
        return []

    # Mistakes.

    def mistakes_headline(self) -> str:
        rows, is_wrong = self.rows, self.analysis.summary.is_wrong
        return message(
            "The model is off on {count} of {rows}.",
            count=amount(rows.size_of(is_wrong)),
            rows=rows.words.count(rows.size),
        )

    def worst_first(self, chosen: RowFilter) -> str:
        """How the rows are ordered, unless the reader or the costs say otherwise."""
        return message("The largest errors come first.")

    def row_controls(self) -> RowControls:
        return RowControls()

    def correction_control(self) -> CorrectionControl | None:
        return None

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        """How close the call on one row was."""
        return ""

    def top_scores(self, summary: Summary[Any], row: int, most: int = 5) -> list[tuple[str, float]]:
        return []

    def neighbours_sentence(self, summary: Summary[Any], neighbours: Ints) -> str:
        error = number(summary.errors[neighbours].mean())
        return message(
            "On its {count} nearest neighbours, the model is off by {error} on average.",
            count=len(neighbours),
            error=error,
        )

    # Slices.

    def group_metric(self) -> str:
        """The one to compare groups by, unless another is chosen."""
        return self.analysis.leading_metrics[0]

    def rate_text(self, weakness: Weakness, rate: float) -> str:
        return self.rows.words.money(weakness.text(rate)) if weakness.kind == COSTLY else weakness.text(rate)

    def fault_text(self, weakness: Weakness) -> str:
        """For a finding, after “the model”."""
        rate, words = weakness.text(weakness.rate), self.rows.words
        if weakness.kind == COSTLY:
            return message("costs {cost} per {noun}", cost=words.money(rate), noun=words.noun)
        if weakness.bias is None:
            return message("is wrong on {share} of the {nouns}", share=rate, nouns=words.nouns)
        if weakness.kind == RELATIVE:
            fault = message("is off by {share} of the true value on average", share=rate)
        elif weakness.kind == SHARE_OF_TOTAL:
            fault = message("is off by {share} of the true total", share=rate)
        else:
            fault = message("is off by {error} on average", error=rate)
        return with_lean(fault, weakness.lean) if weakness.lean else fault

    def weakness_text(self, weakness: Weakness, rate: str) -> str:
        """For the list of slices. `rate` has its interval."""
        elsewhere, words = self.rate_text(weakness, weakness.rate_elsewhere), self.rows.words
        if weakness.kind == COSTLY:
            return message(
                "costs {cost} per {noun} against {elsewhere} elsewhere",
                cost=words.money(rate),
                noun=words.noun,
                elsewhere=elsewhere,
            )
        if weakness.bias is None:
            return message(
                "{errors}, against {elsewhere} elsewhere", errors=self.errors_text(weakness, rate), elsewhere=elsewhere
            )
        if weakness.kind == RELATIVE:
            return message(
                "off by {share} of the true value on average against {elsewhere} elsewhere",
                share=rate,
                elsewhere=elsewhere,
            )
        if weakness.kind == SHARE_OF_TOTAL:
            return message(
                "off by {share} of the true total against {elsewhere} elsewhere", share=rate, elsewhere=elsewhere
            )
        return message("off by {error} on average against {elsewhere} elsewhere", error=rate, elsewhere=elsewhere)

    def errors_text(self, weakness: Weakness, rate: str) -> str:
        """Of a kind of error that has no size."""
        return message("wrong on {share}", share=rate)

    def hard_cases_sentence(self, weak: Slice) -> str:
        """Why a slice with more errors is no fault."""
        if weak.weaknesses[0].lean:
            return message(
                "It leans no further there than on other rows with such predictions, so this is no blind spot."
            )
        return message("Its errors there are wider but not more biased, so these are hard cases and not a blind spot.")

    def cells_to_explain(self) -> list[Cell]:
        """Those of the confusion matrix that are explained unasked."""
        return []

    # Comparisons.

    def difference_in_counts(self, comparison: ModelComparison[Any], name: str) -> str:
        """What a challenger's lead or lag comes to, as a sentence about it."""
        if not comparison.is_paired:
            return message("It was tested on other rows.")
        if not comparison.shows_figures:
            return message("The figures are not shown for these settings.")
        if comparison.deciding_metric.key == COST_PER_ROW:
            return _lead_in_cost(comparison, name)
        return self.lead_sentence(comparison, name)

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        return lead_in_metric(comparison, name)

    def changes_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        rows, pairing = comparison.rows, comparison.pairing(name)
        closer, further = amount(rows.size_of(pairing.fixed)), amount(rows.size_of(pairing.broke))
        return message(
            "{model} is closer than {baseline} on {closer} {nouns}, and further off on {further}.",
            model=name,
            baseline=comparison.baseline,
            closer=closer,
            nouns=rows.words.nouns,
            further=further,
        )

    def has_units(self, metric: Metric) -> bool:
        """Whether a difference in it is drawn as a percentage of the baseline's value, and not in points."""
        return True

    def compare_controls(self, comparison: ModelComparison[Any]) -> CompareControls:
        return CompareControls()

    def compared_curves(self, comparison: ModelComparison[Any]) -> dict[str, Figure]:
        return {}

    def class_by_model(self, comparison: ModelComparison[Any], key: str) -> TextRows:
        return []

    def matrix_change(self, comparison: ModelComparison[Any], name: str, label: int = 0) -> Section:
        """`label` is the place of one of the controls' `matrix_labels`."""
        return []


def with_lean(errors: str, lean: str) -> str:
    """The size of some errors, and then their direction."""
    return separated(COMMA, [errors, lean])


def lead_in_metric(comparison: ModelComparison, name: str) -> str:
    metric = comparison.deciding_metric
    ours, theirs = (metric.text(comparison.estimate(side, metric.key).value) for side in (name, comparison.baseline))
    return message(
        "Its {metric} is {value}, against {baseline_value}.",
        metric=mid_sentence(metric.label),
        value=_at_own_threshold(ours, comparison, name),
        baseline_value=theirs,
    )


def _lead_in_cost(comparison: ModelComparison, name: str) -> str:
    words = comparison.base.rows.words
    ours, theirs = (words.money(number(comparison.costs[side])) for side in (name, comparison.baseline))
    if comparison.footing.kind == "cost":
        return message(
            "With each at its cheapest threshold, it costs {cost}, against {baseline_cost}.",
            cost=ours,
            baseline_cost=theirs,
        )
    return message(
        "It costs {cost}, against {baseline_cost}.",
        cost=_at_own_threshold(ours, comparison, name),
        baseline_cost=theirs,
    )


def _at_own_threshold(value: str, comparison: ModelComparison, name: str) -> str:
    threshold = own_threshold(comparison, name)
    return message("{value} (at a threshold of {threshold})", value=value, threshold=threshold) if threshold else value


def own_threshold(comparison: ModelComparison, name: str) -> str:
    """A challenger's threshold, if it has one that is not the baseline's."""
    threshold = comparison.threshold(name)
    return "" if threshold is None or threshold == comparison.threshold(comparison.baseline) else rounded(threshold)
