"""Tasks whose answers are right or wrong. A file that says only that needs nothing more."""

from collections.abc import Iterator
from typing import Any, ClassVar

from typing_extensions import TypeVar

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.findings import classes
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.slices import Slice
from evalcore.errors import Notice
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Bar, Picture, Section, Sentence
from evalcore.present.tasks.presenter import Json, Presenter
from evalcore.stats.summary import Summary
from evalcore.tasks.decisions import COSTLY
from evalcore.tasks.discrete import Discrete
from evalcore.tasks.predictions import COST_PER_ROW
from evalcore.util.arrays import Ints
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, joined, percent

Task_co = TypeVar("Task_co", bound=Discrete, covariant=True)

# What the two parts of a bar are called.
RIGHT_OR_WRONG = message_in("bar", "right"), message_in("bar", "wrong")
FOUND_OR_MISSED = message_in("bar", "found"), message_in("bar", "missed")


class DiscretePresenter(Presenter[Task_co]):
    presents: ClassVar[type] = Discrete
    errors_noun = message("mistakes")

    def opening(self) -> Section:
        accuracy, size = percent(self.analysis.metric("accuracy").value), self.rows.words.count(self.rows.size)
        text = message("The model is right on {share} of {rows}.", share=accuracy, rows=size)
        return [Sentence(text, "answer"), Picture(self.all_rows_bar())]

    def all_rows_bar(self) -> list[Bar]:
        counts = self.analysis.summary.counts
        title = message("All the {nouns}", nouns=self.rows.words.nouns)
        return split_bar(title, float(counts.exact), float(counts.total), *RIGHT_OR_WRONG)

    def plain_words(self, metric: Metric) -> str:
        if metric is not ACCURACY:
            return super().plain_words(metric)
        counts = self.analysis.summary.counts
        return self.accuracy_sentence(amount(float(counts.exact)), amount(float(counts.total)), self.rows.words.nouns)

    def accuracy_sentence(self, right: str, total: str, nouns: str) -> str:
        return message("{right} of {total} {nouns} are right.", right=right, total=total, nouns=nouns)

    def remarks_on_settings(self) -> list[Notice | None]:
        return [remarks.mixed_units_notice(self.analysis)]

    def remarks_on_answers(self) -> list[Notice | None]:
        return [remarks.unanswered_notice(self.analysis.summary)]

    def quick_findings(self) -> Iterator[Finding]:
        yield from super().quick_findings()
        yield from classes.unanswered(self.analysis)

    def json(self) -> Json:
        return {"unanswered": self.rows.size_of(self.rows.is_unanswered)}

    def mistakes_headline(self) -> str:
        counts, size = self.analysis.summary.row_counts, self.rows.words.count(self.rows.size)
        if counts.total == counts.exact:
            return message("The model is right on all {rows}.", rows=size)
        wrong = amount(float(counts.total - counts.exact))
        if kinds := self.kinds_of_mistake():
            return message(
                "The model is wrong on {count} of {rows}: {kinds}.", count=wrong, rows=size, kinds=joined(kinds)
            )
        return message("The model is wrong on {count} of {rows}.", count=wrong, rows=size)

    def kinds_of_mistake(self) -> list[str]:
        """Each with its count."""
        return []

    def worst_first(self, chosen: RowFilter) -> str:
        return message("In the file's order.")

    def neighbours_sentence(self, summary: Summary[Any], neighbours: Ints) -> str:
        wrong = int(summary.is_wrong[neighbours].sum())
        return message(
            "The model is wrong on {wrong} of its {count} nearest neighbours.", wrong=wrong, count=len(neighbours)
        )

    def hard_cases_sentence(self, weak: Slice) -> str:
        if weak.weaknesses[0].kind == COSTLY:
            return message("Its own scores foresee that, so these are hard cases and not a blind spot.")
        return message("Its own scores show that it is less sure there, so these are hard cases and not a blind spot.")

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        new, old = (comparison.summaries[side].counts for side in (name, comparison.baseline))
        wrong = comparison.rows.words.count(float(new.total - new.exact))
        return message(
            "It is wrong on {rows}, against {baseline_count}.",
            rows=wrong,
            baseline_count=amount(float(old.total - old.exact)),
        )

    def changes_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        rows, pairing = comparison.rows, comparison.pairing(name)
        fixed, broke = amount(rows.size_of(pairing.fixed)), amount(rows.size_of(pairing.broke))
        return message(
            "{model} fixes {fixed} of {baseline}'s mistakes, and gets {broken} {nouns} wrong that were right.",
            model=name,
            fixed=fixed,
            baseline=comparison.baseline,
            broken=broke,
            nouns=rows.words.nouns,
        )

    def has_units(self, metric: Metric) -> bool:
        return metric.key == COST_PER_ROW


def split_bar(title: str, right: float, whole: float, right_word: str, wrong_word: str) -> list[Bar]:
    """No bar if the whole is nothing."""
    if not whole:
        return []
    good, bad = bar_label(amount(right), right_word), bar_label(amount(whole - right), wrong_word)
    return [Bar(title, [(good, right / whole, "right"), (bad, 1 - right / whole, "wrong")])]


def bar_label(size: str, outcome: str) -> str:
    return message_in("bar", "{size} {outcome}", size=size, outcome=outcome)
