"""Rules for one of several classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalcore.analysis.rules import calibrations as fits
from evalcore.analysis.rules.choosing import Trial
from evalcore.analysis.rules.fitters import Fitter, Shape, check_size, fitter_of, logarithms, unchanged
from evalcore.analysis.rules.sources import Sources
from evalcore.errors import InputError
from evalcore.rules.rule import Calibration, Head, Rule, Score
from evalcore.tables.labels import find_class
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import Array, Floats
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import listed


@cached
def _as_shares(rows: Multiclass) -> Multiclass:
    """Scores that add up to 100 are percentages."""
    if rows.are_probabilities or not rows.scores:
        return rows
    scores = np.array(list(rows.scored.scores.values()))
    if scores.min() < 0 or not np.allclose(scores.sum(axis=0), 100, rtol=0.03):
        return rows
    return replace(rows, scores={code: score / 100 for code, score in rows.scores.items()}, known_probabilities=True)


@cached
def _logits(rows: Multiclass) -> Floats:
    rows = _as_shares(rows)
    scores = np.column_stack([rows.scores[code] for code in range(len(rows.classes))])
    return logarithms(scores) if rows.are_probabilities else scores


class _Classes(Fitter[Multiclass]):
    task = "multiclass"

    def bare(self, rows: Multiclass, sources: Sources) -> Rule:
        if len(rows.scores) < len(rows.classes):
            raise InputError(message("A rule needs a score for each class."), score=())
        check_size(rows.classes)
        rows = _as_shares(rows)
        scores = tuple(_source(rows.scored, sources, code) for code in range(len(rows.classes)))
        return Rule("multiclass", rows.name, sources.truth, rows.classes, (Head(scores, rows.are_probabilities),))

    def heads_rows(self, rows: Multiclass) -> Sequence[Multiclass]:
        return [rows.scored]

    def scores(self, rule: Rule, rows: Multiclass) -> list[Floats]:
        rows = _as_shares(rows)
        if rule.heads[0].are_probabilities != rows.are_probabilities and rows.scores:
            raise InputError(message("The rule is for scores on another scale than these."), rule=())
        return [rows.scores[code] for code in _codes(rule, rows)]

    def calibrators(self, trial: Trial[Multiclass], head: Head) -> dict[str, Callable[[Floats], Calibration]]:
        def temperature(weights: Floats) -> Calibration:
            _, slope = fits.rescaled(_logits(trial.rows), trial.rows.truth, None, False, weights)
            return Calibration("temperature", slope=slope)

        return {"none": unchanged, "temperature": temperature}

    def correctors(self, trial: Trial[Multiclass], head: Head) -> list[Callable[[Floats], Shape]]:
        logits = head.calibration.slope * _logits(trial.rows)

        def fit(slope: float | None, has_shifts: bool, weights: Floats) -> Shape:
            return Shape(*fits.rescaled(logits, trial.rows.truth, slope, has_shifts, weights))

        return [partial(fit, *form) for form in ((None, False), (1, True), (0, True), (None, True))]

    def losses(self, rows: Multiclass, head: Head, shape: Shape | None = None) -> Floats:
        logits = head.calibration.slope * _logits(rows)
        return fits.class_losses(logits if shape is None else shape.slope * logits + shape.shifts, rows.truth)

    def losses_as_given(self, rows: Multiclass) -> Floats:
        return fits.class_losses(_logits(rows), rows.truth)

    def with_outputs(self, rule: Rule, rows: Multiclass, outputs: Mapping[str, Array]) -> Multiclass:
        codes = _codes(rule, rows)
        predicted = np.array(codes)[outputs["choice"]]
        if rows.unscored is not None:
            predicted = np.where(rows.unscored, rows.decide({}), predicted)
        scores = {code: outputs[f"probability_{place}"] for place, code in enumerate(codes)}
        return replace(rows, scores=scores, predicted=predicted, known_probabilities=True)

    def with_decision(self, rule: Rule, rows: Multiclass, size_in_use: float) -> Rule:
        prices = rows.prices(self.view)
        return rule if prices is None else replace(rule, costs=tuple(map(tuple, prices.between(rows.classes).tolist())))

    def decision_metrics(self, rows: Multiclass) -> list[str]:
        return ["accuracy"]


def _source(rows: Multiclass, sources: Sources, code: int) -> Score:
    try:
        return sources.score(rows, rows.scores[code])
    except InputError:
        return sources.logit(rows, rows.scores[code])


def _codes(rule: Rule, rows: Multiclass) -> list[int]:
    codes = [rows.classes.index(find_class(label, rows.classes)) for label in rule.classes]
    if set(codes) != set(rows.scores):
        raise InputError(
            message("The rule needs a score for each of {classes}, and no others.", classes=listed(rule.classes)),
            rule=(),
        )
    return codes


fitter_of.register(Multiclass, lambda rows, view: _Classes(view))
