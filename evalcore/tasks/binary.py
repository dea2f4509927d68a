"""Two classes, of which one is sought."""

from collections.abc import Collection
from functools import reduce
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.tasks.costs import prices_at, row_prices
from evalcore.tasks.decisions import AnswerFilter, Cuts, Decisions, ErrorKind
from evalcore.tasks.discrete import RIGHT, needs_scores
from evalcore.tasks.outcomes import Losses, Outcome
from evalcore.tasks.predictions import COST_PER_ROW, OUTCOME, BlindGuess, Correction, Predictions, always_guessing
from evalcore.tasks.row_set import Changes
from evalcore.tasks.single_label import EPSILON, SingleLabel
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import quoted
from evalcore.view.needs import Need
from evalcore.view.view import View

FALSE_ALARM, MISS = message("false alarm"), message("miss")
FALSE_ALARMS, MISSES, NO_CLASS = message("false alarms"), message("misses"), message("no class")
_OUTCOMES = RIGHT, MISS, FALSE_ALARM, NO_CLASS
_NEARLY_ONE = 1 - 1e-9  # no lower score can leave the other class less than EPSILON


class Binary(SingleLabel):
    """`classes` are the negative and then the positive."""

    task = "binary"
    positive: ClassVar[int] = 1
    largest_brier_score = 1

    truth: Ints
    predicted: Ints | None

    def error_metrics(self) -> list[str]:
        return ["fpr", "fnr"]

    def describe(self) -> str:
        return message("binary, with {name} as positive", name=quoted(self.classes[1]))

    def is_same_task(self, other: Predictions) -> bool:
        return super().is_same_task(other) and self.classes[1] == other.classes[1]

    def offers(self, view: View) -> set[Need]:
        return super().offers(view) | {Need.POSITIVE_CLASS}

    def why_not(self, need: Need) -> str:
        if need is Need.AVERAGE:
            return message("a binary task reports on its positive class. To average both, add --task multiclass")
        return super().why_not(need)

    def leading_metrics_with_costs(self) -> list[str]:
        """The opening sentence gives the cost."""
        return self.leading_metrics()

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        if key != COST_PER_ROW:
            return [
                (always_guessing(self.label(0)), self._always(0)),
                (message("flagging everything"), self._always(1)),
            ]
        return [
            (message("flagging nothing"), self._on_each_row(0)),
            (message("flagging everything"), self._on_each_row(1)),
        ]

    @cached
    def _on_each_row(self, code: int) -> Self:
        """`_always` with all the rows, since a cost may differ from row to row."""
        return self.changed(predicted=np.full(len(self), code, np.int8))

    @cached
    def against_rest(self, code: int) -> Self:
        if code == 1:
            return self
        predicted = None if self.predicted is None else np.where(self.predicted < 2, 1 - self.predicted, self.predicted)
        scores = {1 - other: score for other, score in self.scores.items()}
        return self.changed(
            classes=self.classes[::-1], truth=self.is_true(0).view(np.int8), predicted=predicted, scores=scores
        )

    # The score and its threshold.

    def for_threshold(self) -> "Binary":
        return self if self.scores else super().for_threshold()

    @cached_property
    def score(self) -> Floats:
        """The positive class's score, turned round if the file gives the negative's."""
        scores = self.for_threshold().scores
        if 1 in scores:
            return scores[1]
        return complement(scores[0]) if self.are_probabilities else 0.0 - scores[0]

    @property
    def ranked_classes(self) -> list[int]:
        return [1]

    @cached
    def class_score(self, code: int) -> Floats:
        # 1 − p would tie all the probabilities below 1e-16, so these are negated.
        return -self.scores[0] if 1 not in self.scores and self.are_probabilities else self.score

    def thresholded(self) -> list[int]:
        return [1] if self.scores else []

    def decide(self, thresholds: Cuts) -> Array:
        if not thresholds:
            return super().decide(thresholds)
        flagged = (self.score >= thresholds[1]).view(np.int8)
        if self.unscored is None or self.predicted is None:
            return flagged
        return np.where(self.unscored, self.predicted, flagged)

    def pooled(self, groups: UnitGroups) -> Changes:
        """A unit is positive if any of its rows is."""
        if not self.scores and groups.how == "mean":
            raise needs_scores(groups)
        predicted = None
        if self.predicted is not None and groups.how != "mean":
            predicted = groups.flag(self.predicted == 1).view(np.int8)
            if self.other_answers:  # a unit with no class on any row has none either
                predicted = np.where(groups.highest(self.predicted < 2), predicted, self.predicted[groups.first])
        scores = {1: groups.score(self.score)} if self.scores else {}
        return {"truth": groups.highest(self.truth), "predicted": predicted, "scores": scores}

    # The probabilities.

    def true_probability(self) -> Floats:
        self._require_probabilities()
        if self._sum_to_one:
            return np.nan_to_num(self.true_score)
        code = max(self.scores)
        gap = (self.truth != code) - self.scores[code]
        return np.abs(gap, out=gap)

    @cached
    def rows_given_no_chance(self) -> int:
        """Only a score at either end can do that, which spares a look at the other rows."""
        extremes = ((score < EPSILON) | (score > _NEARLY_ONE) for score in self.scores.values())
        return SingleLabel.rows_given_no_chance(self.take(np.flatnonzero(reduce(np.logical_or, extremes))))

    def class_probabilities(self, picked: Ints) -> Floats | None:
        if not self.scores or not (self.are_probabilities or self.are_logits):
            return None
        chance = self.score[picked] if self.are_probabilities else (1 + np.tanh(self.score[picked] / 2)) / 2
        return np.column_stack([1 - chance, chance])

    def brier_scores(self) -> Floats:
        self._require_probabilities()
        gap = self.score - self.truth
        return np.square(gap, out=gap)

    def calibration_pairs(self) -> tuple[Floats, Array]:
        self._require_probabilities()
        return self.score, self.truth

    def as_stated(self) -> Self:
        return self

    def leanings(self, stated: Floats) -> Floats:
        return np.sign(stated - 0.5)

    def is_sure(self, stated: Floats, level: float) -> Bools:
        return (stated >= level) | (stated <= 1 - level)

    # The errors and their costs.

    def prices(self, view: View) -> Prices | None:
        return Prices(view.cost_fp or 0, view.cost_fn or 0) if view.has_costs else None

    def row_costs(self, predicted: Array, prices: Prices) -> Floats:
        costs, is_wrong = np.zeros(len(self)), (predicted == 1) != self.truth
        for code, stated in enumerate((prices.over, prices.under)):
            wrong = np.flatnonzero(is_wrong & (self.truth == code))
            costs[wrong] = prices_at(self, stated, code, wrong)
        return costs

    def error_kinds_apart(self, decisions: Decisions) -> list[ErrorKind]:
        """Misses and false alarms are sought apart, so that having more positives is no fault."""
        kinds = [
            ErrorKind(MISSES, self.truth == 1, decisions.is_wrong),
            ErrorKind(FALSE_ALARMS, self.truth == 0, decisions.predicted == 1),
        ]
        if self.other_answers:
            kinds.append(ErrorKind(NO_CLASS, np.ones(len(self), bool), decisions.predicted > 1))
        return kinds

    def outcomes(self) -> list[Outcome]:
        return [self._class_outcome(1, self.score, costs=self._least_costs)] if self.scores else []

    def outcomes_of_answers(self) -> list[Outcome]:
        if self.predicted is None:
            return []
        return [self._class_outcome(1, self.predicted == 1), *super().outcomes_of_answers()]

    def _least_costs(self, prices: Prices) -> Losses:
        """A row is flagged if its probability times the cost of a miss is the larger expected cost."""

        def costs(picked: Ints, expected: Floats, correction: Floats) -> Floats:
            rows, chance = self.take(picked), expected + correction
            over, under = (
                _known_beforehand(row_prices(rows, price, code), rows.truth == code)
                for code, price in enumerate((prices.over, prices.under))
            )
            return rows.row_costs((chance * under > (1 - chance) * over).view(np.int8), prices)

        return costs

    def strata(self) -> tuple[Ints, int]:
        return self.truth, 2

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        derived = super().derived_values(decisions)
        if self.scores:
            centred = self.score - (0.5 if self.are_probabilities else 0)
            derived.append((message("the score"), self.score))
            derived.append((message("the score"), np.abs(centred)))
            derived.append((message_in("right or wrong", "the error"), centred * (1 - 2 * self.truth)))
        return derived

    # The table of rows.

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        is_kept, is_flagged = super().matching(decisions, wanted), decisions.predicted == 1
        if wanted.kind == FALSE_ALARM:
            is_kept &= (self.truth == 0) & is_flagged
        elif wanted.kind == MISS:
            is_kept &= (self.truth == 1) & ~is_flagged
        return is_kept

    def shown_score(self, label: int | None = None) -> Floats | None:
        return self.score if self.scores else None

    def _margin(self, decisions: Decisions, picked: Ints | slice) -> Floats:
        """How far each score lies on the positive side."""
        return self.score[picked] - self._neutral_score(decisions, 1, self.score, decisions.predicted == 1)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        if not self.scores:
            return super().severity(decisions, picked)
        margin = self._margin(decisions, picked)
        return np.negative(margin, out=margin, where=decisions.predicted[picked] != 1)

    def _margins_of_other_labels(self, decisions: Decisions) -> Floats:
        return 2 * self._margin(decisions, slice(None)) * (1 - 2 * self.truth)

    def own_cells(self) -> dict[str, tuple[str, ...]]:
        return super().own_cells() | {OUTCOME: _OUTCOMES}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        truth, predicted = self.truth[picked], decisions.predicted[picked]
        outcomes = np.select([truth == predicted, truth == 1, predicted == 1], [0, 1, 2], default=3)
        columns = super().answer_columns(decisions, picked)
        columns[OUTCOME] = pa.array(_OUTCOMES).take(outcomes)
        if self.scores:
            columns |= self._score_column(self.score, picked)
        return columns

    def as_truth(self, correction: Correction, known: Collection[str]) -> bool | None:
        labels = correction if isinstance(correction, list) else [correction]
        return self.classes[1] in labels if set(labels) <= set(known) else None


def is_known_beforehand(prices: Floats, can_incur: Bools) -> bool:
    """If only the rows that can incur a price have one, it gives their class away."""
    others = prices[~can_incur]
    return bool(np.isfinite(others).all() and others.any())


def _known_beforehand(prices: Floats, can_incur: Bools) -> Floats | float:
    """Each row's price, or else their mean."""
    if is_known_beforehand(prices, can_incur):
        return prices
    return float(prices[can_incur].mean()) if can_incur.any() else 0.0


def complement(probability: Floats) -> Floats:
    """1 − p, rounded so that 1 − 0.9 is the 0.1 that a person would type as a threshold."""
    return np.round(1 - probability, 15)
