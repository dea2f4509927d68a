"""Any number of labels for each row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.data.prices import Prices
from evalcore.tables.labels import find_class
from evalcore.tasks.cells import LabelCells
from evalcore.tasks.classification import all_but_rules_out
from evalcore.tasks.decisions import AnswerFilter, Cuts, Decisions
from evalcore.tasks.discrete import needs_scores, with_codes
from evalcore.tasks.many_classes import ManyClasses
from evalcore.tasks.outcomes import Outcome, log_losses
from evalcore.tasks.predictions import BlindGuess, Correction, Predictions
from evalcore.tasks.row_set import Changes
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Array, Bools, Floats, Ints, bincount, ratio
from evalcore.util.cache import cached, cached_property, cached_recently
from evalcore.util.label_sets import LabelSets, combinations_of
from evalcore.util.messages import message, message_in
from evalcore.util.wording import counted
from evalcore.view.needs import Need
from evalcore.view.view import View

EXTRA, MISSED = message("extra label"), message("missed label")
NO_LABEL = message("(no label)")
_MOST_GUESSED, _MOST_GUESSED_CELLS = 8, 2_000_000  # labels in a blind guess, and distinct truths × labels
_MOST_OUTCOMES = 20  # labels in whose scores blind spots are sought, since each takes a search


@dataclass(frozen=True, eq=False, kw_only=True)
class Multilabel(ManyClasses):
    """`unmeasured` holds the labels whose truth is not known for a row."""

    task = "multilabel"
    truth_holds = "label sets"
    is_imbalanced = True

    unmeasured: LabelSets | None = None

    if TYPE_CHECKING:  # only their types differ, and declaring them would make new fields
        truth: LabelSets  # type: ignore[assignment]
        predicted: LabelSets | None = None  # type: ignore[assignment]

    def describe(self) -> str:
        return counted("multilabel, with {count} label", "multilabel, with {count} labels", len(self.classes))

    def offers(self, view: View) -> set[Need]:
        return super().offers(view) - {Need.PREDICTED_CLASS}

    def is_true(self, code: int) -> Bools:
        return self.truth.has(code)

    def is_false(self, code: int) -> Bools:
        is_unmeasured = self.is_unmeasured(code)
        return ~self.is_true(code) if is_unmeasured is None else ~(self.is_true(code) | is_unmeasured)

    def is_unmeasured(self, code: int) -> Bools | None:
        return None if self.unmeasured is None else self.unmeasured.has(code)

    def _answers_against_rest(self, code: int) -> Array:
        assert self.predicted is not None
        return self.predicted.has(code).view(np.int8)

    def cells(self, predictions: Sequence[Array]) -> LabelCells:
        return LabelCells.of_sets(self, predictions, self.unmeasured)

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        """It gives every row the labels that most rows have."""
        is_usual = self._label_shares > 0.5
        return message("the usual labels") if is_usual.any() else message_in("guess", "no label"), self._giving(
            is_usual
        )

    def blind_guesses(self, key: str, prices: Prices | None) -> list[BlindGuess]:
        return [*super().blind_guesses(key, prices), *self._other_guesses]

    @cached_property
    def _other_guesses(self) -> list[BlindGuess]:
        """The commonest set of labels, the few commonest labels, and all of them."""
        truth, weights, _ = self._distinct_truths
        width, rank = len(self.classes), np.argsort(np.argsort(-self._label_shares, kind="stable"))
        guesses = {
            message("always guessing the commonest set of labels"): truth[np.array([weights.argmax()])].flags()[0]
        }
        for size in range(1, min(width, _MOST_GUESSED + 1)):
            action = counted(
                "always guessing the commonest label", "always guessing the {count} commonest labels", size
            )
            guesses[action] = rank < size
        if len(truth) * width <= _MOST_GUESSED_CELLS:
            guesses[message("giving every label")] = np.ones(width, bool)
        return [(action, self._giving(labels)) for action, labels in guesses.items()]

    @cached_property
    def _distinct_truths(self) -> tuple[LabelSets, Floats, LabelSets | None]:
        """Each with its weight and its unmeasured labels."""
        facts = [self.truth] if self.unmeasured is None else [self.truth, self.unmeasured]
        combination, examples = combinations_of(facts, 2)
        unmeasured = None if self.unmeasured is None else self.unmeasured[examples]
        return self.truth[examples], bincount(combination, self.sample_weight, len(examples)), unmeasured

    @cached_property
    def _label_shares(self) -> Floats:
        truth, weights, unmeasured = self._distinct_truths

        def totals(sets: LabelSets | None) -> Floats | float:
            return 0.0 if sets is None else bincount(sets.labels, weights[sets.rows], sets.width)

        return np.nan_to_num(ratio(totals(truth), weights.sum() - totals(unmeasured)))

    def _giving(self, labels: Bools) -> Predictions:
        truth, weights, unmeasured = self._distinct_truths
        answers = LabelSets.of_flags(labels[None])[np.zeros(len(truth), np.intp)]
        return self._constant(truth, weights, answers, self._label_shares, unmeasured=unmeasured)

    # The decisions.

    @property
    def decisions_per_row(self) -> int:
        return len(self.classes)

    def thresholded(self) -> list[int]:
        return list(self.scores)

    def decide(self, thresholds: Cuts) -> Any:
        if not thresholds and self.unmeasured is None:
            return super().decide(thresholds)
        flags = ((code, self.scores[code] >= cut) for code, cut in thresholds.items())
        predicted = LabelSets.of_columns(len(self), len(self.classes), flags)
        if (given := self.predicted) is not None:
            predicted |= replace(given, keys=given.keys[~np.isin(given.labels, list(thresholds))])
        return predicted if self.unmeasured is None else predicted - self.unmeasured

    # Pooling and joining.

    def pooled(self, groups: UnitGroups) -> Changes:
        """A unit has every label that any of its rows has."""
        if not self.scores and groups.how == "mean":
            raise needs_scores(groups)
        predicted = None
        if self.predicted is not None and groups.how != "mean":
            predicted = groups.labels(self.decide({}), 0 if groups.how == "max" else 0.5)
        return {
            "truth": groups.labels(self.truth, 0),
            "unmeasured": None if self.unmeasured is None else groups.labels(self.unmeasured, 1),
            "predicted": predicted,
            "scores": {code: groups.score(score) for code, score in self.scores.items()},
        }

    def _wrong_answers(self, picked: Ints | slice) -> LabelSets:
        return LabelSets.of_flags(~self.truth[np.arange(len(self))[picked]].flags())

    def _is_wrong_answer(self, code: int) -> Bools:
        return self.is_false(code)

    # The errors.

    def outcomes(self) -> list[Outcome]:
        sizes = np.bincount(self.truth.labels, minlength=len(self.classes))
        commonest = sorted(self.scores, key=lambda code: -sizes[code])[:_MOST_OUTCOMES]
        whole_loss = self._log_loss if self.are_probabilities else None
        return [self._class_outcome(code, self.scores[code], whole_loss=whole_loss) for code in commonest]

    @cached
    def _log_loss(self) -> float:
        """Summed over the labels."""
        return sum(
            self.mean(log_losses(self.is_true(code), score) * (self.is_true(code) | self.is_false(code)))
            for code, score in self.scores.items()
        )

    def _as_categories(self, answers: LabelSets) -> Ints:
        return super()._as_categories(answers.fingerprints())

    def rarest_common_truth(self, members: Ints) -> float | None:
        sizes = np.bincount(self.truth[members].labels, minlength=len(self.classes))
        common = np.flatnonzero(sizes == len(members)).tolist()
        return min((self.mean(self.is_true(code)) for code in common), default=None)

    # The table of rows.

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        truth, predicted = self.truth, labels_given(decisions)
        if wanted.label is not None:
            return _matching_on_one_label(truth.has(wanted.label), predicted.has(wanted.label), wanted)
        is_kept = np.ones(len(self), bool)
        for sets, codes in ((truth, wanted.true), (predicted, wanted.predicted)):
            if codes:
                is_kept &= sets.has(*codes)
        if wanted.kind is not None:
            # The error must be on a label that was named: a true one is missed, or a predicted one is extra.
            errors = predicted - truth if wanted.kind == EXTRA else truth - predicted
            named = wanted.predicted if wanted.kind == EXTRA else wanted.true
            is_kept &= errors.has(*named) if named else errors.sizes > 0
        return is_kept

    def shown_score(self, label: int | None = None) -> Floats | None:
        return None if label is None else self.scores.get(label)

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        if self.scores:
            return np.maximum(self.suspicion(decisions)[picked], 0)
        return self.truth[picked].differences(labels_given(decisions)[picked]).astype(float)

    @cached_recently
    def _margins_of_other_labels(self, decisions: Decisions) -> Floats:
        best = np.full(len(self), -np.inf)
        for code, score in self.scores.items():
            margin = score - self._neutral_score(decisions, code, score, labels_given(decisions).has(code))
            is_known = True if self.unmeasured is None else ~self.unmeasured.has(code)
            np.maximum(best, 2 * margin * np.where(self.truth.has(code), -1, 1), out=best, where=is_known)
        return best

    def is_surprising(self) -> Bools | None:
        if not self.are_probabilities:
            return None
        marks = np.zeros(len(self), bool)
        for code, score in self.scores.items():
            is_true, is_false = self.is_true(code), self.is_false(code)
            share = self.mean(is_true)
            marks |= is_true & all_but_rules_out(score, 1 - score, share, 1 - share)
            marks |= is_false & all_but_rules_out(1 - score, score, 1 - share, share)
        return marks

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        truth, predicted = self.truth[picked], labels_given(decisions)[picked]
        errors = {
            message_in("column", "Missed"): self._texts(truth - predicted),
            message_in("column", "Extra"): self._texts(predicted - truth),
        }
        return super().answer_columns(decisions, picked) | errors

    def _texts(self, answers: LabelSets) -> pa.Array:
        lists = pa.LargeListArray.from_arrays(answers.starts, pa.array(self.classes).take(answers.labels))
        return pc.binary_join(lists, ", ")

    def read_correction(self, typed: str) -> Correction:
        return [find_class(label, self.classes) for label in typed.split(",") if label.strip() != NO_LABEL]

    def as_truth(self, correction: Correction, known: Collection[str]) -> list[bool] | None:
        labels = correction if isinstance(correction, list) else [correction]
        return [label in labels for label in self.classes] if set(labels) <= set(known) else None


def labels_given(decisions: Decisions) -> LabelSets:
    return cast("LabelSets", decisions.predicted)


def _matching_on_one_label(is_true: Bools, is_given: Bools, wanted: AnswerFilter) -> Bools:
    is_kept = with_codes(is_true, is_given, wanted)
    if wanted.wrong_only:
        is_kept &= is_true != is_given
    if wanted.kind is not None:
        is_kept &= is_given & ~is_true if wanted.kind == EXTRA else is_true & ~is_given
    return is_kept
