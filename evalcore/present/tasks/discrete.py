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
from evalcore.util.wording import amount, percent

Task_co = TypeVar("Task_co", bound=Discrete, covariant=True)


class DiscretePresenter(Presenter[Task_co]):
    presents: ClassVar[type] = Discrete
    errors_noun = "mistakes"

    def opening(self) -> Section:
        accuracy, size = percent(self.analysis.metric("accuracy").value), self.rows.words.count(self.rows.size)
        return [Sentence(f"The model is right on {accuracy} of {size}.", "answer"), Picture(self.all_rows_bar())]

    def all_rows_bar(self) -> list[Bar]:
        counts = self.analysis.summary.counts
        return split_bar(f"All the {self.rows.words.nouns}", float(counts.exact), float(counts.total), "right", "wrong")

    def plain_words(self, metric: Metric) -> str:
        return f"{self.share_right()} are right." if metric is ACCURACY else super().plain_words(metric)

    def share_right(self) -> str:
        counts = self.analysis.summary.counts
        return f"{amount(float(counts.exact))} of {amount(float(counts.total))} {self.rows.words.nouns}"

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
            return f"The model is right on all {size}."
        return f"The model is wrong on {amount(float(counts.total - counts.exact))} of {size}{self.kinds_of_mistake()}."

    def kinds_of_mistake(self) -> str:
        return ""

    def worst_first(self, chosen: RowFilter) -> str:
        return "In the file's order."

    def neighbours_sentence(self, summary: Summary[Any], neighbours: Ints) -> str:
        return (
            f"The model is wrong on {summary.is_wrong[neighbours].sum()} of its {len(neighbours)} nearest neighbours."
        )

    def hard_cases_sentence(self, weak: Slice) -> str:
        reason = "foresee that" if weak.weaknesses[0].kind == COSTLY else "show that it is less sure there"
        return f"Its own scores {reason}, so these are hard cases and not a blind spot."

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        new, old = (comparison.summaries[side].counts for side in (name, comparison.baseline))
        wrong = comparison.rows.words.count(float(new.total - new.exact))
        return f"It is wrong on {wrong}, against {amount(float(old.total - old.exact))}."

    def changes_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        rows, pairing = comparison.rows, comparison.pairing(name)
        fixed, broke = amount(rows.size_of(pairing.fixed)), amount(rows.size_of(pairing.broke))
        return (
            f"{name} fixes {fixed} of {comparison.baseline}'s mistakes, and gets {broke} {rows.words.nouns} wrong that "
            "were right."
        )

    def has_units(self, metric: Metric) -> bool:
        return metric.key == COST_PER_ROW


def split_bar(title: str, right: float, whole: float, right_word: str, wrong_word: str) -> list[Bar]:
    """No bar if the whole is nothing."""
    if not whole:
        return []
    good, bad = f"{amount(right)} {right_word}", f"{amount(whole - right)} {wrong_word}"
    return [Bar(title, [(good, right / whole, "right"), (bad, 1 - right / whole, "wrong")])]
