"""Classes that run from low to high."""

from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.present.blocks import Bar, Picture, Section, Sentence
from evalcore.present.tasks.multiclass import MulticlassPresenter
from evalcore.present.tasks.presenter import lead_in_metric
from evalcore.tasks.ordinal import Ordinal
from evalcore.util.wording import number, percent


class OrdinalPresenter(MulticlassPresenter):
    presents = Ordinal

    def opening(self) -> Section:
        words, kappa = self.rows.words, self.analysis.metric("quadratic_kappa").value
        right, near = (self.analysis.metric(key).value or 0 for key in ("accuracy", "within_one"))
        text = (
            f"The model is exactly right on {percent(right)} of {words.count(self.rows.size)}, and at most one step "
            f"off on {percent(near)}."
        )
        if kappa is not None:
            text += f" Its quadratic kappa is {number(kappa)}, where 0 is chance and 1 is perfect."
        bar = Bar(
            f"All the {words.nouns}",
            [
                (f"{percent(right)} right", right, "right"),
                (f"{percent(near - right)} one off", near - right, "neutral"),
                (f"{percent(1 - near)} further", 1 - near, "wrong"),
            ],
        )
        return [Sentence(text, "answer"), Picture([bar])]

    def order_notice(self) -> None:
        """They are ordered already."""

    def worst_first(self, chosen: RowFilter) -> str:
        return "The farthest misses come first."

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        if comparison.deciding_metric.key == self.rows.verdict_metric():  # a count of mistakes ignores their distance
            return lead_in_metric(comparison, name)
        return super().lead_sentence(comparison, name)
