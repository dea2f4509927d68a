"""The checks that suit any task."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.cases import distinctive_words
from evalcore.analysis.experiment import overfitting
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.savings import Saving, saving_sentence
from evalcore.analysis.slices import Slice, Weakness
from evalcore.errors import InputError
from evalcore.util.wording import listed, mid_sentence, plural

FEWEST_TO_JUDGE = 20
TOO_FEW = "too few to judge the model. Read the ranges, not the single values."
WORTH_A_CHANGE = 0.85  # a cheaper way is advised only if it costs under this share of today's

_NEARLY_PERFECT, _SURELY_HIGH = 0.999, 0.95  # a metric, and the low end of its interval
_MOST_SLICES = 2
# A slice is worth a finding if its errors are this many times, or this many points, above those elsewhere.
_TIMES_WORSE, _POINTS_WORSE = 1.5, 0.15
_LEAST_SHARE_OF_ERRORS = 0.02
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
        size = (
            rows.words.count(rows.size) if rows.units is None else plural(rows.unit_count, analysis.dataset.unit_noun)
        )
        yield Finding("too_few", f"The test has only {size}, {TOO_FEW}")


def weak_slices(analysis: Analysis, fault: Callable[[Weakness], str]) -> Iterator[Finding]:
    """`fault` words what the model does there, such as “is wrong on 40% of the rows”."""
    shown = {weak.conditions: weak for weak in analysis.weak_slices().found}
    weaknesses = ((weak, _main_weakness(weak)) for weak in analysis.unrestricted.weak_slices().found)
    large = [(weak, weakness) for weak, weakness in weaknesses if weakness is not None][:_MOST_SLICES]
    for weak, weakness in large:
        if (as_shown := shown.get(weak.conditions)) is not None:
            rounded = as_shown.weaknesses[weak.weaknesses.index(weakness)]
            yield _slice_finding(analysis, as_shown, fault(rounded), rounded.text(rounded.rate_elsewhere))
    if withheld := sum(weak.conditions not in shown for weak, _ in large):
        where = f"{plural(withheld, 'group')} of {analysis.rows.words.nouns}"
        yield Finding("weak_slice", f"The model does clearly worse in {where}, which only the owner can see.", "slices")


def _slice_finding(analysis: Analysis, weak: Slice, fault: str, elsewhere: str) -> Finding:
    first, *others = weak.conditions
    if not others and first.operator == ">=" and analysis.rows.table[first.column].kind == "date":
        sentence = f"The model has got worse: since {first.value} it {fault}, against {elsewhere} before."
        return Finding("drop_over_time", sentence, "time", first.column)
    words = distinctive_words(analysis, weak, 3)
    about = f" (texts with {listed(words, 3)})" if words else ""
    sentence = f"Where {weak.description}{about}, the model {fault}, against {elsewhere} elsewhere."
    return Finding("weak_slice", sentence, "slices")


def _main_weakness(weak: Slice) -> Weakness | None:
    if weak.share_of_errors < _LEAST_SHARE_OF_ERRORS:
        return None
    return max(filter(_is_large, weak.weaknesses), key=lambda weakness: weakness.excess, default=None)


def _is_large(weakness: Weakness) -> bool:
    if weakness.rate >= _TIMES_WORSE * weakness.rate_elsewhere:
        return True
    is_a_share = weakness.bias is None
    return is_a_share and weakness.rate >= weakness.rate_elsewhere + _POINTS_WORSE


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
