"""Classes that run from low to high."""

from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.present.blocks import Bar, Picture, Section, Sentence
from evalcore.present.tasks.discrete import bar_label
from evalcore.present.tasks.multiclass import MulticlassPresenter
from evalcore.present.tasks.presenter import lead_in_metric
from evalcore.tasks.ordinal import Ordinal
from evalcore.util.messages import message, message_in
from evalcore.util.wording import number, percent, sentences


class OrdinalPresenter(MulticlassPresenter):
    presents = Ordinal

    def opening(self) -> Section:
        words, kappa = self.rows.words, self.analysis.metric("quadratic_kappa").value
        right, near = (self.analysis.metric(key).value or 0 for key in ("accuracy", "within_one"))
        text = message(
            "The model is exactly right on {share} of {rows}, and at most one step off on {near}.",
            share=percent(right),
            rows=words.count(self.rows.size),
            near=percent(near),
        )
        if kappa is not None:
            agreement = message(
                "Its quadratic kappa is {value}, where 0 is chance and 1 is perfect.", value=number(kappa)
            )
            text = sentences(text, agreement)
        bar = Bar(
            message("All the {nouns}", nouns=words.nouns),
            [
                (bar_label(percent(right), message_in("bar", "right")), right, "right"),
                (bar_label(percent(near - right), message_in("bar", "one off")), near - right, "neutral"),
                (bar_label(percent(1 - near), message_in("bar", "further")), 1 - near, "wrong"),
            ],
        )
        return [Sentence(text, "answer"), Picture([bar])]

    def order_notice(self) -> None:
        """They are ordered already."""

    def worst_first(self, chosen: RowFilter) -> str:
        return message("The farthest misses come first.")

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        if comparison.deciding_metric.key == self.rows.verdict_metric():  # a count of mistakes ignores their distance
            return lead_in_metric(comparison, name)
        return super().lead_sentence(comparison, name)
