"""Rules for a flag: two classes, or each of several labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalcore.analysis.rules import calibrations as fits
from evalcore.analysis.rules.choosing import Trial
from evalcore.analysis.rules.fitters import Fitter, Shape, check_size, fitter_of, unchanged
from evalcore.analysis.rules.sources import Sources
from evalcore.analysis.thresholds.objective import optimize
from evalcore.errors import InputError
from evalcore.rules.program import program_of
from evalcore.rules.rule import Calibration, Head, Price, Rule
from evalcore.tables.labels import find_class
from evalcore.tasks.binary import Binary, is_known_beforehand
from evalcore.tasks.costs import row_prices
from evalcore.tasks.multilabel import Multilabel
from evalcore.util.arrays import Array, Floats, significant
from evalcore.util.label_sets import LabelSets
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted


def _stated(rows: Binary, head: Head) -> Floats:
    return fits.log_odds(rows.score) if head.are_probabilities else rows.score


def _score_for(rows: Binary, head: Head) -> Floats:
    if head.are_probabilities and not rows.for_threshold().are_probabilities:
        raise InputError(
            message("The rule is for probabilities, and these scores are not all between 0 and 1."), rule=()
        )
    return rows.score


class _Flags(Fitter[Binary]):
    task = "binary"

    def bare(self, rows: Binary, sources: Sources) -> Rule:
        return Rule("binary", rows.name, sources.truth, rows.classes, (self._head(rows, sources),))

    def _head(self, rows: Binary, sources: Sources) -> Head:
        rows = rows.for_threshold().scored
        is_flagged = None if rows.predicted is None else rows.predicted == 1
        return Head((sources.score(rows, rows.score, is_flagged),), rows.are_probabilities, threshold=0.5)

    def heads_rows(self, rows: Binary) -> Sequence[Binary]:
        return [rows.scored]

    def scores(self, rule: Rule, rows: Binary) -> list[Floats]:
        return [_score_for(_with_positive(rule, rows), rule.heads[0])]

    def calibrators(self, trial: Trial[Binary], head: Head) -> dict[str, Callable[[Floats], Calibration]]:
        x, actual = _stated(trial.rows, head), trial.rows.truth
        fitted = {"logistic": partial(fits.logistic, x, actual), "isotonic": partial(fits.isotonic, x, actual)}
        return {"none": unchanged, **fitted} if head.are_probabilities else dict(fitted)

    def correctors(self, trial: Trial[Binary], head: Head) -> list[Callable[[Floats], Shape]]:
        x, actual = fits.calibrated(head.calibration, _stated(trial.rows, head)), trial.rows.truth

        def fit(slope: float | None, weights: Floats) -> Shape:
            line = fits.logistic(x, actual, weights) if slope is None else fits.shifted(x, actual, slope, weights)
            return Shape((line.shift,), line.slope)

        return [partial(fit, slope) for slope in (1, 0, None)]

    def losses(self, rows: Binary, head: Head, shape: Shape | None = None) -> Floats:
        eta = fits.calibrated(head.calibration, _stated(rows, head))
        return fits.flag_losses(rows.truth, eta if shape is None else shape.shifts[0] + shape.slope * eta)

    def losses_as_given(self, rows: Binary) -> Floats | None:
        return fits.flag_losses(rows.truth, fits.log_odds(rows.score)) if rows.are_probabilities else None

    def with_outputs(self, rule: Rule, rows: Binary, outputs: Mapping[str, Array]) -> Binary:
        rows, flags = _with_positive(rule, rows), outputs["flag"].astype(np.int8)
        if rows.unscored is not None and rows.predicted is not None:
            flags = np.where(rows.unscored, rows.predicted, flags)
        return replace(
            rows, scores={1: outputs["probability"]}, predicted=flags, are_logits=False, known_probabilities=True
        )

    def with_decision(self, rule: Rule, rows: Binary, size_in_use: float) -> Rule:
        return replace(rule, heads=(self._decided(rule, rows.scored, size_in_use),))

    def _decided(self, rule: Rule, rows: Binary, size_in_use: float) -> Head:
        """A threshold that the user has set stays, unless they state an objective."""
        (head,), objective = rule.heads, self.view.objective
        if objective.has_costs and not objective.has_limits:
            return replace(
                head, threshold=None, prices=self._prices(rows), odds=_odds_ratio(rows, objective.prevalence)
            )
        kept = self.view.threshold(rule.model, rows.classes[1])
        if kept is not None and not objective.has_limits and not self.view.searched_for(rule.model, rows.classes[1]):
            program = program_of(replace(rule, heads=(replace(head, corrections=()),)))
            return replace(head, threshold=float(program.run([np.array([kept])], rows.table, 0)["probability"][0]))
        if objective.max_flagged is not None:
            objective = replace(objective, max_flagged=objective.max_flagged * rows.size / size_in_use)
        best = optimize(_Flags(self.view).applied(rule, rows), objective)
        return replace(head, threshold=best.neat(best.threshold))

    def _prices(self, rows: Binary) -> tuple[Price, ...]:
        prices = []
        for code, stated in enumerate((self.view.cost_fp or 0, self.view.cost_fn or 0)):
            if not isinstance(stated, str):
                prices.append(Price(stated))
                continue
            values, can_incur = row_prices(rows, stated, code), rows.truth == code
            usual = significant(float(values[can_incur].mean())) if can_incur.any() else 0.0
            prices.append(Price(usual, stated if is_known_beforehand(values, can_incur) else None))
        return tuple(prices)

    def decision_metrics(self, rows: Binary) -> list[str]:
        return (
            ["precision", "recall"] if self.view.objective.has_limits else ["f1" if self.view.beta == 1 else "f_beta"]
        )


def _with_positive(rule: Rule, rows: Binary) -> Binary:
    try:
        return rows.against_rest(rows.code_of(rule.classes[1]))
    except InputError:
        text = message(
            "The rule flags {positive}, and the classes here are {classes}.",
            positive=quoted(rule.classes[1]),
            classes=listed(rows.classes),
        )
        raise InputError(text, rule=()) from None


def _odds_ratio(rows: Binary, prevalence: float | None) -> float:
    negatives, positives = rows.class_weights[:2]
    if prevalence is None or not negatives or not positives:
        return 1.0
    return significant(prevalence / (1 - prevalence) * negatives / positives, fits.DIGITS)


class _Labels(_Flags):
    """Each label is a flag of its own."""

    task = "multilabel"

    def bare(self, rows: Multilabel, sources: Sources) -> Rule:  # type: ignore[override]
        if len(rows.scores) < len(rows.classes):
            raise InputError(message("A rule needs a score for each label."), score=())
        check_size(rows.classes)
        heads = tuple(self._head(label, sources) for label in self.heads_rows(rows))
        return Rule("multilabel", rows.name, sources.truth, rows.classes, heads)

    def heads_rows(self, rows: Multilabel) -> Sequence[Binary]:  # type: ignore[override]
        return [rows.against_rest(code) for code in range(len(rows.classes))]

    def _codes(self, rule: Rule, rows: Multilabel) -> list[int]:
        codes = [rows.classes.index(find_class(label, rows.classes)) for label in rule.classes]
        if set(codes) != set(rows.scores):
            raise InputError(
                message("The rule needs a score for each of {classes}, and no others.", classes=listed(rule.classes)),
                rule=(),
            )
        return codes

    def scores(self, rule: Rule, rows: Multilabel) -> list[Floats]:  # type: ignore[override]
        if not rows.are_probabilities and any(head.are_probabilities for head in rule.heads):
            raise InputError(
                message("The rule is for probabilities, and these scores are not all between 0 and 1."), rule=()
            )
        return [rows.scores[code] for code in self._codes(rule, rows)]

    def losses_as_given(self, rows: Multilabel) -> Floats | None:  # type: ignore[override]
        if not rows.are_probabilities:
            return None
        losses = (
            fits.flag_losses(rows.is_true(code), fits.log_odds(score)) * (rows.is_true(code) | rows.is_false(code))
            for code, score in rows.scores.items()
        )
        return np.asarray(sum(losses)) / len(rows.scores)

    def with_outputs(self, rule: Rule, rows: Multilabel, outputs: Mapping[str, Array]) -> Multilabel:  # type: ignore[override]
        numbered = list(enumerate(self._codes(rule, rows)))
        flags = sorted((code, outputs[f"flag_{number}"] > 0) for number, code in numbered)
        return replace(
            rows,
            scores={code: outputs[f"probability_{number}"] for number, code in numbered},
            predicted=LabelSets.of_columns(len(rows), len(rows.classes), flags),
            are_logits=False,
            known_probabilities=True,
        )

    def with_decision(self, rule: Rule, rows: Multilabel, size_in_use: float) -> Rule:  # type: ignore[override]
        heads = (
            self._decided(replace(rule, task="binary", classes=label.classes, heads=(head,)), label, size_in_use)
            for head, label in zip(rule.heads, self.heads_rows(rows), strict=True)
        )
        return replace(rule, heads=tuple(heads))


fitter_of.register(Binary, lambda rows, view: _Flags(view))
fitter_of.register(Multilabel, lambda rows, view: _Labels(view))
