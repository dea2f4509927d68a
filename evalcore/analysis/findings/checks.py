"""Each check gives the findings of one kind. docs/methods.md lists their limits."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalcore.analysis.calibration import calibration_fault
from evalcore.analysis.comparison.models import difference_in_counts
from evalcore.analysis.errors.cases import distinctive_words
from evalcore.analysis.experiment import overfitting
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.analysis.remarks import heavy_tail_notice, unanswered_notice
from evalcore.analysis.savings import saving, saving_sentence
from evalcore.analysis.slices import Slice, Weakness
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.targets import total_cost
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.errors import InputError, UndefinedError
from evalcore.metrics.calibration import reliability
from evalcore.metrics.catalogue import RECALL, f_score
from evalcore.stats.estimate import Estimate
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.predictions import COSTLY, NO_ANSWER, Predictions
from evalcore.util.arrays import ratio, significant
from evalcore.util.cache import cached
from evalcore.util.wording import amount, exact, listed, mid_sentence, number, percent, plural

FEWEST_TO_JUDGE = 20
_MOST_SLICES = 2
_MOST_CLASSES = 10  # to test, of those with the most misses
_HARDLY_EVER = 0.02
_CLEAR_SKILL = 0.6  # in balanced accuracy
_SURE = 0.95


def doubtful_input(analysis: Analysis) -> Iterator[Finding]:
    yield from (Finding("doubtful_input", notice.text, "reading") for notice in analysis.notices if notice.is_warning)
    auc = analysis.metric("roc_auc") if "roc_auc" in analysis.catalogue else Estimate(None)
    if auc.value is not None and auc.value < 0.5 and (auc.high or 0) < 0.5:
        said = f"ROC AUC is {number(auc.value)}, below the 0.5 of chance. Check which class the score is for."
        yield Finding("doubtful_input", said, "reading")


def too_good(analysis: Analysis) -> Iterator[Finding]:
    ranks = analysis.positive is not None and analysis.rows.scores
    keys = [key for key in ("roc_auc" if ranks else "balanced_accuracy", "r2") if key in analysis.catalogue]
    for key in keys:
        if ((found := analysis.metric(key)).value or 0) >= 0.999 and (found.low or 0) >= 0.95:
            metric = analysis.catalogue[key]
            yield Finding(
                "too_good",
                f"The results are nearly perfect ({mid_sentence(metric.label)} {metric.text(found.value)}), which is "
                "rare. Check that the model saw neither these answers nor anything that gives them away.",
                "reading",
            )


def never_found(analysis: Analysis) -> Iterator[Finding]:
    if not (rows := analysis.rows).has_classes:
        return
    counts = analysis.summary.counts
    is_lost = (counts.tp <= _HARDLY_EVER * counts.actual) & (analysis.summary.row_counts.actual >= 10)
    codes = np.flatnonzero(is_lost)
    codes = codes[np.argsort(-counts.actual[codes], kind="stable")].tolist()
    if codes and (RECALL.estimate(analysis.summary, code=codes[0]).high or 1) < 0.3:
        found, actual = float(counts.tp[codes].sum()), float(counts.actual[codes].sum())
        yield Finding(
            "never_found",
            f"The model {'hardly ever' if found else 'never'} finds {listed((rows.names[c] for c in codes), 3, 'or')}: "
            f"it misses {amount(actual - found)} of those {rows.words.count(actual)}.",
            "threshold" if rows.thresholded() else "mistakes",
            rows.classes[codes[0]],
        )


def weak_class(analysis: Analysis) -> Iterator[Finding]:
    """Only among plain classes: a threshold sets a label's recall, and a near miss on a scale is no great fault."""
    if (rows := analysis.rows).task != Multiclass.task:
        return
    counts = analysis.summary.counts
    recall = RECALL.of(counts)
    others = ratio(counts.tp.sum() - counts.tp, counts.actual.sum() - counts.actual)
    codes = np.flatnonzero((recall > _HARDLY_EVER) & (recall < others / 2))
    for code in codes[np.argsort((counts.tp - counts.actual)[codes], kind="stable")][:_MOST_CLASSES].tolist():
        if (RECALL.estimate(analysis.summary, code=code).high or 1) < others[code] / 2:
            truth, answer = analysis.summary.cells.answers
            errors = np.where((truth == code) & (answer != code), analysis.summary.cells.sample_weight, 0)
            said = (
                f"The model finds only {percent(recall[code])} of the {rows.label(code)} {rows.words.nouns}, against "
                f"{percent(others[code])} in the other classes. Its usual wrong answer there is "
                f"{rows.label(int(answer[errors.argmax()]))}."
            )
            yield Finding("weak_class", said, "mistakes", rows.classes[code])
            return


def is_accuracy_a_trap(analysis: Analysis) -> bool:
    """Whether accuracy is not clearly above the baseline's, and removes under a tenth of its errors.

    Whoever sets a threshold may give up accuracy on purpose, which is no fault while the model tells the classes apart.
    """
    if not analysis.rows.has_classes:
        return False
    if analysis.is_threshold_chosen and (analysis.metric("balanced_accuracy").low or 0) >= _CLEAR_SKILL:
        return False
    accuracy, baseline = analysis.metric("accuracy"), analysis.baseline("accuracy") or 0
    return (accuracy.value or 0) - baseline <= 0.1 * (1 - baseline) and (accuracy.low or 0) <= baseline


def accuracy_trap(analysis: Analysis) -> Iterator[Finding]:
    rows = analysis.rows
    if is_accuracy_a_trap(analysis):
        accuracy, baseline = analysis.metric("accuracy").value or 0, analysis.baseline("accuracy") or 0
        verdict = "no better" if accuracy <= baseline + 1e-12 else "hardly better"
        yield Finding(
            "accuracy_trap",
            f"Accuracy of {percent(accuracy)} is {verdict} than always guessing {rows.baseline()[0]}, which is right "
            f"on {percent(baseline)}.",
            "threshold" if rows.thresholded() else "matrix",
        )
    elif "relative_mae" in analysis.catalogue and (relative := analysis.metric("relative_mae").value) is not None:
        if relative >= 1:
            said = (
                f"The model is no better than guessing {rows.baseline()[0]}: its error is {number(relative)} times "
                f"as large."
            )
            yield Finding("no_skill", said)
    elif "r2" in analysis.catalogue and (r2 := analysis.metric("r2").value) is not None and r2 <= 0:
        said = f"By squared error, the model is no better than always guessing the mean (R² is {number(r2)})."
        yield Finding("no_skill", said)


def too_few(analysis: Analysis) -> Iterator[Finding]:
    rows, advice = analysis.rows, "too few to judge the model. Read the ranges, not the single values."
    if rows.unit_count < FEWEST_TO_JUDGE:
        size = (
            rows.words.count(rows.size) if rows.units is None else plural(rows.unit_count, analysis.dataset.unit_noun)
        )
        yield Finding("too_few", f"The test has only {size}, {advice}")
    elif rows.has_classes:
        sizes = analysis.summary.row_counts.actual[: len(rows.classes)]
        if rows.positive is not None and sizes.min() < FEWEST_TO_JUDGE:
            size = f"only {rows.words.count(sizes.min())}" if sizes.min() else f"no {rows.words.nouns}"
            yield Finding(
                "too_few", f"The test has {size} of class {rows.label(int(sizes.argmin()))}, {advice}", "matrix"
            )
        elif sizes.any() and np.median(sizes[sizes > 0]) < FEWEST_TO_JUDGE / 2:
            yield Finding("too_few", f"Most classes have under 10 {rows.words.nouns}, {advice}", "matrix")


def unanswered(analysis: Analysis) -> Iterator[Finding]:
    rows = analysis.rows
    size = rows.size_of(rows.is_unanswered)
    if size >= max(3, 0.02 * rows.size) and (notice := unanswered_notice(analysis.summary)):
        yield Finding("unanswered", notice.text, "mistakes", NO_ANSWER)


def weak_slices(analysis: Analysis) -> Iterator[Finding]:
    shown = {weak.conditions: weak for weak in analysis.weak_slices().found}
    weaknesses = ((weak, _main_weakness(weak)) for weak in analysis.unrestricted.weak_slices().found)
    large = [(weak, weakness) for weak, weakness in weaknesses if weakness is not None][:_MOST_SLICES]
    for weak, weakness in large:
        if (as_shown := shown.get(weak.conditions)) is not None:
            yield _slice_finding(analysis, as_shown, as_shown.weaknesses[weak.weaknesses.index(weakness)])
    if withheld := sum(weak.conditions not in shown for weak, _ in large):
        where = f"{plural(withheld, 'group')} of {analysis.rows.words.nouns}"
        yield Finding("weak_slice", f"The model does clearly worse in {where}, which only the owner can see.", "slices")


def _slice_finding(analysis: Analysis, weak: Slice, weakness: Weakness) -> Finding:
    (first, *others), rows = weak.conditions, analysis.rows
    here, elsewhere = (weakness.text(x) for x in (weakness.rate, weakness.rate_elsewhere))
    negative, positive = (rows.label(0), rows.label(1)) if rows.positive else ("", "")
    lean = f", {weakness.lean}" if weakness.lean else ""
    fault = {
        "misses": f"misses {here} of the {positive} {rows.words.nouns}",
        "false alarms": f"wrongly flags {here} of the {negative} {rows.words.nouns}",
        "no class": f"gives no proper answer on {here} of the {rows.words.nouns}",
        "errors": f"is wrong on {here} of the {rows.words.nouns}",
        COSTLY: f"costs {here} per row",
    }.get(weakness.kind, f"is off by {here} on average{lean}")
    if not others and first.operator == ">=" and rows.table[first.column].kind == "date":
        said = f"The model has got worse: since {first.value} it {fault}, against {elsewhere} before."
        return Finding("drop_over_time", said, "time", first.column)
    words = distinctive_words(analysis, weak, 3)
    about = f" (texts with {listed(words, 3)})" if words else ""
    said = f"Where {weak.description}{about}, the model {fault}, against {elsewhere} elsewhere."
    return Finding("weak_slice", said, "slices")


def _main_weakness(found: Slice) -> Weakness | None:
    large = [
        one
        for one in found.weaknesses
        if one.rate >= 1.5 * one.rate_elsewhere or (one.bias is None and one.rate >= one.rate_elsewhere + 0.15)
    ]
    return max(large, key=lambda one: one.excess) if large and found.share_of_errors >= 0.02 else None


def overfitted(analysis: Analysis) -> Iterator[Finding]:
    if (gap := overfitting(analysis)) is not None and gap.is_clear and gap.is_large:
        yield Finding(
            "overfitting",
            f"The model has overfitted: it does much better on the {analysis.rows.words.nouns} that it learned from "
            f"than on new ones ({mid_sentence(gap.metric.label)} {gap.metric.text(gap.training)} against "
            f"{gap.metric.text(gap.held_out)}).",
            "parts",
        )


def better_model(analysis: Analysis) -> Iterator[Finding]:
    if len(analysis.dataset.models) < 2:
        return
    with suppress(InputError):  # Compare says why these models cannot be compared
        comparison = comparison_of(analysis.changed(baseline=analysis.original.name, compared=()))
        best, metric = comparison.verdicts[0], comparison.deciding_metric
        own = comparison.estimate(comparison.baseline, metric.key).value or 0
        enough = 0.01 if metric.bounds[1] == 1 else 0.03 * abs(own)
        if best.outcome == "better" and comparison.contest(best.model, metric.key).gain >= enough:
            said = f"{best.model} is clearly better than this model. {difference_in_counts(comparison, best.model)}"
            yield Finding("better_model", said, "compare", best.model)


def better_threshold(analysis: Analysis) -> Iterator[Finding]:
    for finding in _better_threshold(analysis.unrestricted):
        if analysis.optimum().allowed:  # the exact one is not for this reader
            yield replace(finding, sentence="Another threshold would do clearly better.")
        else:
            yield finding


def _better_threshold(analysis: Analysis) -> Iterator[Finding]:
    view, rows = analysis.view, analysis.rows
    is_chosen = view.has_objective or analysis.is_threshold_chosen
    if analysis.positive is None or not rows.scores or (is_chosen and not view.has_costs):
        return
    optimum = analysis.optimum()
    if (expected := optimum.on_new_rows) is None:
        return
    now, at = outcome(analysis.summary, view), exact(optimum.neat(optimum.threshold))
    if view.has_costs:
        cost, least = total_cost(analysis.summary, view), float(expected.cost[0])
        if least < min(0.85 * (cost.value or 0), cost.low or 0):
            said = f"A threshold of {at} would cut the cost from {number(cost.value)} to about {number(least)}."
            yield Finding("better_threshold", said, "threshold")
        return
    metric = f_score(view.beta)
    before, after = (float(np.nan_to_num(metric.of(one.counts))[0]) for one in (now, expected))
    in_force = metric.estimate(analysis.summary)
    if after - before > max(0.1, (in_force.high or 0) - (in_force.value or 0)):
        tp, fp, tp_now, fp_now = (round(float(x[0])) for x in (expected.tp, expected.fp, now.tp, now.fp))
        yield Finding(
            "better_threshold",
            f"A threshold of {at} would do much better: it finds about {tp:,} {rows.label(1)} {rows.words.nouns} in "
            f"place of {tp_now:,}, with {plural(fp, 'false alarm')} in place of {fp_now:,}.",
            "threshold",
        )


def cheaper_answers(analysis: Analysis) -> Iterator[Finding]:
    found = None if analysis.view.least_cost else saving(analysis)
    if found is not None and found.is_clear and found.after < 0.85 * found.before:
        yield Finding("cheaper_answers", saving_sentence(found), "costs")


def wrong_band(analysis: Analysis) -> Iterator[Finding]:
    if (metric := analysis.catalogue.get("coverage")) is None or (level := metric.aim) is None:
        return
    found = analysis.metric(metric.key)
    if found.value is not None and found.interval and not found.interval[0] <= level <= found.interval[1]:
        missed, allowed = 1 - found.value, 1 - level
        if missed >= 1.25 * allowed or missed <= 0.5 * allowed:
            how = "too narrow" if missed > allowed else "wider than it need be"
            said = f"The {100 * level:g}% band is {how}: it holds {percent(found.value)} of the true values."
            yield Finding("wrong_band", said, "band")


def heavy_tail(analysis: Analysis) -> Iterator[Finding]:
    if "mse" in analysis.catalogue and (notice := heavy_tail_notice(analysis.rows)):
        yield Finding("heavy_tail", notice.text, "mistakes")


def suspect_labels(analysis: Analysis) -> Iterator[Finding]:
    """Far more confident mistakes than the model's own probabilities allow for."""
    with suppress(UndefinedError):
        if (rows := analysis.rows.scored).has_all_scores and (found := _sure_mistakes(rows)):
            yield Finding(
                "suspect_labels",
                f"The model is sure that the given answer is wrong on about "
                f"{rows.words.count(significant(found[0], 2))} "
                f"({100 * found[1]:.0f}%). Either those labels are wrong, or the model is far too confident.",
                "suspects",
            )


@cached
def _sure_mistakes(rows: Predictions) -> tuple[int, float] | None:
    """Their number and share, if there are too many."""
    stated, came_true = rows.claims()
    is_sure = stated >= _SURE if rows.positive is None else (stated >= _SURE) | (1 - stated >= _SURE)
    is_wrong = is_sure & ((stated >= 0.5) != came_true)
    if (share := rows.mean(is_wrong)) < 0.02 or (size := rows.size_of(is_wrong)) < SMALLEST_GROUP:
        return None
    expected = rows.mean(is_sure * np.minimum(stated, 1 - stated))
    is_clear = (
        share >= 3 * expected and share_interval(share, sampling(rows).share_size(lambda: is_wrong))[0] > 2 * expected
    )
    return (size, share) if is_clear else None


def miscalibrated(analysis: Analysis) -> Iterator[Finding]:
    if "ece" not in analysis.catalogue or analysis.metric("ece").value is None:
        return
    found, fault = reliability(analysis.rows), calibration_fault(analysis.rows)
    if fault is not None and found.ece - found.ece_if_calibrated >= 0.05:
        how = "too high in some ranges and too low in others" if fault == "mixed" else fault
        size = f"{100 * found.ece:.0f} points on average"
        said = f"The probabilities cannot be taken at face value: they are {how}, by {size}."
        yield Finding("miscalibration", said, "calibration")
