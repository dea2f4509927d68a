"""The checks that suit any task."""

from collections.abc import Iterator
from contextlib import suppress

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import overfitting
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.savings import Saving, saving_sentence
from evalcore.errors import InputError
from evalcore.util.wording import mid_sentence

FEWEST_TO_JUDGE = 20
TOO_FEW = "too few to judge the model. Read the ranges, not the single values."
WORTH_A_CHANGE = 0.85  # a cheaper way is advised only if it costs under this share of today's

_NEARLY_PERFECT, _SURELY_HIGH = 0.999, 0.95  # a metric, and the low end of its interval
# Another model is worth a finding if it is ahead by this much in a metric from 0 to 1, or by this share of a loss.
_LARGE_LEAD, _LARGE_SHARE = 0.01, 0.03


def too_good(analysis: Analysis, key: str) -> Iterator[Finding]:
    """By a metric whose best value is 1."""
    metric, estimate = analysis.catalogue[key], analysis.metric(key)
    if (estimate.value or 0) >= _NEARLY_PERFECT and (estimate.low or 0) >= _SURELY_HIGH:
        yield Finding(
            "too_good",
            f"The results are nearly perfect ({mid_sentence(metric.label)} {metric.text(estimate.value)}), which is "
            "rare. Check that the model saw neither these answers nor anything that gives them away.",
            "reading",
        )


def too_few(analysis: Analysis) -> Iterator[Finding]:
    rows = analysis.rows
    if rows.unit_count < FEWEST_TO_JUDGE:
        size = rows.words.count(rows.size) if rows.units is None else analysis.dataset.unit_words.count(rows.unit_count)
        yield Finding("too_few", f"The test has only {size}, {TOO_FEW}")


def overfitted(analysis: Analysis) -> Iterator[Finding]:
    if (gap := overfitting(analysis)) is not None and gap.is_clear and gap.is_large:
        yield Finding(
            "overfitting",
            f"The model has overfitted: it does much better on the {analysis.rows.words.nouns} that it learned from "
            f"than on new ones ({mid_sentence(gap.metric.label)} {gap.metric.text(gap.training)} against "
            f"{gap.metric.text(gap.held_out)}).",
            "parts",
        )


def cheaper_answers(saving: Saving | None) -> Iterator[Finding]:
    if saving is not None and saving.is_clear and saving.after < WORTH_A_CHANGE * saving.before:
        yield Finding("cheaper_answers", saving_sentence(saving), "costs")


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
