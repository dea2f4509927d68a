"""A quantity for each row."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
from typing_extensions import TypeVar

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.residuals import large_error
from evalcore.analysis.findings import general, quantities
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.savings import saving_by_shift
from evalcore.analysis.slices import Weakness
from evalcore.errors import Notice
from evalcore.present.blocks import Bar, Charts, Picture, Section, Sentence
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.regression import density_note, regression_figures
from evalcore.present.sections.costs import costs_section, price_text
from evalcore.present.tasks.controls import NumberBox, RowControls, UnitCosts
from evalcore.present.tasks.presenter import Json, Presenter, with_lean
from evalcore.stats.summary import Summary
from evalcore.tables.profile import profile
from evalcore.tasks.decisions import COSTLY
from evalcore.tasks.regression import TOO_HIGH, TOO_LOW, Regression
from evalcore.util.messages import message
from evalcore.util.wording import amount, number, percent, quoted, sentences

Task_co = TypeVar("Task_co", bound=Regression, covariant=True)

_GENERIC = frozenset(
    [
        "y",
        "actual",
        "actuals",
        "true",
        "truth",
        "target",
        "label",
        "gold",
        "ground",
        "gt",
        "observed",
        "test",
        "value",
        "values",
        "real",
    ]
)
_LARGE_BIAS = 0.1  # of the mean error
_FEWEST_FOR_A_TENTH = 100  # rows or units, so that the largest tenth hides each one


class RegressionPresenter(Presenter[Task_co]):
    presents: ClassVar[type] = Regression

    def opening(self) -> Section:
        error, guess = self.analysis.metric("mae").value or 0, self.analysis.blind_guess("mae")
        assert guess is not None
        blind_error = guess.value or 0
        parts = [self._main_sentence(error, blind_error, guess.action), *self.skill_sentences()]
        bias = self.analysis.metric("bias")
        is_clear = bias.interval is not None and bias.interval[0] * bias.interval[1] > 0
        if bias.value and is_clear and abs(bias.value) > _LARGE_BIAS * error:
            if bias.value > 0:
                parts.append(message("It runs high, by {bias} on average.", bias=number(bias.value)))
            else:
                parts.append(message("It runs low, by {bias} on average.", bias=number(-bias.value)))
        if self.rows.unit_count >= _FEWEST_FOR_A_TENTH and (large := large_error(self.rows)):
            parts.append(message("One in ten is off by more than {error}.", error=amount(large)))
        widest = max(error, blind_error) or 1
        own, blind = (message("{error} on average", error=number(size)) for size in (error, blind_error))
        bars = [
            Bar(message("How far off the model is"), [(own, error / widest, "wrong")]),
            Bar(
                message("How far off {answer} would be", answer=self.rows.guess_for_mae),
                [(blind, blind_error / widest, "neutral")],
            ),
        ]
        return [Sentence(sentences(*parts), "answer"), Picture(bars)]

    def _main_sentence(self, error: float, blind_error: float, guess: str) -> str:
        dataset = self.analysis.dataset
        name = self.rows.words.column(truth := dataset.roles.truth[0])
        figures = {"error": number(error), "blind_error": number(blind_error), "guess": guess}
        # A name such as “actual” or “y” says nothing of what is predicted.
        if name == truth and set(profile(dataset.table[truth]).words) <= _GENERIC:
            return message("Predictions are off by {error} on average, against {blind_error} for {guess}.", **figures)
        return message(
            "Predictions of {name} are off by {error} on average, against {blind_error} for {guess}.",
            name=quoted(name) if name == truth else name,
            **figures,
        )

    def skill_sentences(self) -> list[str]:
        r2, guess = self.analysis.metric("r2").value, self.analysis.blind_guess("rmse")
        if self.rows.is_sparse and guess is not None:
            return [
                message(
                    "Many true values are 0, so the average error favours predictions that run low. Go by squared "
                    "error: RMSE is {error}, against {blind_error} for {guess}.",
                    error=number(self.analysis.metric("rmse").value),
                    blind_error=number(guess.value),
                    guess=guess.action,
                )
            ]
        if r2 is None or r2 <= 0 or self.rows.heavy_tail is not None:
            return []
        return [message("The model explains {share} of the variation.", share=percent(r2))]

    def details(self) -> Section:
        return [*self.costs(), *self.error_plots()]

    def costs(self) -> Section:
        if (prices := self.analysis.prices) is None:
            return []
        over, under = (price_text(price, self.rows.words) for price in (prices.over, prices.under))
        terms = message(", at {over} for each unit too high and {under} for each unit too low", over=over, under=under)
        return costs_section(self.analysis, saving_by_shift(self.analysis), terms)

    has_rule_on_overview = True

    def cost_control(self) -> UnitCosts:
        return UnitCosts()

    def error_plots(self) -> Section:
        residuals, colour = self.analysis.residuals, model_colour(self.analysis)
        return [Charts(lambda: regression_figures(residuals(), colour), lambda: density_note(residuals()))]

    def glosses(self) -> Mapping[str, str]:
        return {"mae": message("the average error")}

    def remarks_on_answers(self) -> list[Notice | None]:
        return [remarks.other_scale_notice(self.rows), remarks.heavy_tail_notice(self.rows)]

    def quick_findings(self) -> Iterator[Finding]:
        yield from self.doubtful_input()
        yield from general.costlier_than_a_blind_guess(self.analysis)
        yield from general.too_good(self.analysis, "r2")
        yield from self.no_skill()
        yield from general.too_few(self.analysis)

    def no_skill(self) -> Iterator[Finding]:
        return quantities.no_better_than_the_mean(self.analysis)

    def slow_findings(self) -> Iterator[Finding]:
        yield from super().slow_findings()
        yield from general.cheaper_answers(self.analysis, saving_by_shift(self.analysis))
        yield from quantities.heavy_tail(self.analysis)

    def json(self) -> Json:
        saving = saving_by_shift(self.analysis)
        return {} if saving is None else {"saving": asdict(saving)}

    def mistakes_headline(self) -> str:
        median = number(self.analysis.metric("median_ae").value)
        return message(
            "Half of the {rows} are off by more than {error}.", rows=self.rows.words.count(self.rows.size), error=median
        )

    def row_controls(self) -> RowControls:
        return RowControls(directions=(TOO_HIGH, TOO_LOW), score_noun=message("Size of error"))

    def correction_control(self) -> NumberBox:
        return NumberBox()

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        errors = summary.errors
        smaller = percent(np.mean(errors < errors[row]))
        return message(
            "It is off by {error}, more than on {share} of {nouns}.",
            error=number(errors[row]),
            share=smaller,
            nouns=self.rows.words.nouns,
        )

    def weakness_text(self, weakness: Weakness, rate: str) -> str:
        text = super().weakness_text(weakness, rate)
        if weakness.kind == COSTLY:
            return text
        return with_lean(text, weakness.lean or message("in both directions"))

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        key = "rmse" if self.rows.is_sparse else "mae"
        ours, theirs = (number(comparison.estimate(side, key).value) for side in (name, comparison.baseline))
        if self.rows.is_sparse:
            return message("Its RMSE is {error}, against {baseline_error}.", error=ours, baseline_error=theirs)
        return message("It is off by {error} on average, against {baseline_error}.", error=ours, baseline_error=theirs)
