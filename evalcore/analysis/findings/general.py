"""The checks that suit any task."""

from collections.abc import Iterator
from contextlib import suppress

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import overfitting
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.savings import Saving, blind_cost, saving_sentence
from evalcore.analysis.targets import total_cost
from evalcore.errors import InputError
from evalcore.tasks.predictions import COST_PER_ROW
from evalcore.util.messages import message
from evalcore.util.wording import mid_sentence, sentences

FEWEST_TO_JUDGE = 20
READ_THE_RANGES = message("Read the ranges, not the single values.")
WORTH_A_CHANGE = 0.85  # a cheaper way is advised only if it costs under this share of today's
BEATS_A_GUESS = 0.98  # and under this share of the cheapest blind guess's
_ROUNDING = 1e-9

_NEARLY_PERFECT, _SURELY_HIGH = 0.999, 0.95  # a metric, and the low end of its interval
# Another model is worth a finding if it is ahead by this much in a metric from 0 to 1, or by this share of a loss.
_LARGE_LEAD, _LARGE_SHARE = 0.01, 0.03


def too_good(analysis: Analysis, key: str) -> Iterator[Finding]:
    """By a metric whose best value is 1."""
    metric, estimate = analysis.catalogue[key], analysis.metric(key)
    if (estimate.value or 0) >= _NEARLY_PERFECT and (estimate.low or 0) >= _SURELY_HIGH:
        yield Finding(
            "too_good",
            message(
                "The results are nearly perfect ({metric} {value}), which is rare. Check that the model saw neither "
                "these answers nor anything that gives them away.",
                metric=mid_sentence(metric.label),
                value=metric.text(estimate.value),
            ),
            "reading",
        )


def too_few(analysis: Analysis) -> Iterator[Finding]:
    rows = analysis.rows
    if rows.unit_count < FEWEST_TO_JUDGE:
        size = rows.words.count(rows.size) if rows.units is None else analysis.dataset.count_of_units(rows.unit_count)
        sentence = message("The test has only {size}, too few to judge the model.", size=size)
        yield Finding("too_few", sentences(sentence, READ_THE_RANGES))


def costlier_than_a_blind_guess(analysis: Analysis) -> Iterator[Finding]:
    if (guess := blind_cost(analysis)) is None or guess.value is None:
        return
    cost = total_cost(analysis.summary, analysis.view).value or 0
    if cost and cost >= guess.value * (1 - _ROUNDING):
        own, guessed = (analysis.rows.words.cost(value) for value in (cost, guess.value))
        yield Finding(
            "no_skill",
            message(
                "The model's answers cost {cost}, and {guess} would cost {guess_cost}. As it stands, the model saves "
                "nothing.",
                cost=own,
                guess=guess.action,
                guess_cost=guessed,
            ),
            "costs" if analysis.threshold is None else "threshold",
        )


def overfitted(analysis: Analysis) -> Iterator[Finding]:
    if (gap := overfitting(analysis)) is not None and gap.is_clear and gap.is_large:
        yield Finding(
            "overfitting",
            message(
                "The model has overfitted: it does much better on the {nouns} that it learned from than on new ones "
                "({metric} {training} against {held_out}).",
                nouns=analysis.rows.words.nouns,
                metric=mid_sentence(gap.metric.label),
                training=gap.metric.text(gap.training),
                held_out=gap.metric.text(gap.held_out),
            ),
            "parts",
        )


def cheaper_answers(analysis: Analysis, saving: Saving | None) -> Iterator[Finding]:
    if saving is None or not saving.is_clear or saving.after >= WORTH_A_CHANGE * saving.before:
        return
    blind = analysis.baseline(COST_PER_ROW)
    if blind is None or saving.after < BEATS_A_GUESS * blind:
        yield Finding("cheaper_answers", saving_sentence(saving, analysis.rows.words), "costs")


def better_model(analysis: Analysis) -> tuple[ModelComparison, str] | None:
    """The comparison with the other models, and the best of them, if that is ahead by enough to act on."""
    if len(analysis.dataset.models) < 2:
        return None
    with suppress(InputError):  # Compare says why these models cannot be compared
        comparison = comparison_of(analysis.changed(baseline=analysis.original.name, compared=()))
        best, metric = comparison.verdicts[0], comparison.deciding_metric
        value = comparison.estimate(comparison.baseline, metric.key).value or 0
        enough = _LARGE_LEAD if metric.bounds[1] == 1 else _LARGE_SHARE * abs(value)
        if best.outcome == "better" and comparison.contest(best.model, metric.key).gain >= enough:
            return comparison, best.model
    return None
