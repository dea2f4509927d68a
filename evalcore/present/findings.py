"""Sentences on slices, groups and single rows."""

import math
from statistics import NormalDist

import numpy as np

from evalcore.analysis.bands import PERIOD_DAYS
from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.groups import OTHER, Group, usual_bins
from evalcore.analysis.mistakes import RowFilter, shown_score
from evalcore.analysis.slices import Slice, Slices, Weakness
from evalcore.arrays import Z95, largest
from evalcore.metrics.estimate import Estimate
from evalcore.metrics.losses import absolute_error
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Summary
from evalcore.predictions import Predictions
from evalcore.wording import amount, exact, joined, listed, mid_sentence, number, percent, plural, quoted

MOST_GROUPS_DRAWN = 40


def rate_text(weakness: Weakness, value: float) -> str:
    return number(value) if weakness.kind == "absolute error" else percent(value)


def weakness_text(weakness: Weakness, rows: Predictions) -> str:
    rate, low, high, elsewhere = (
        rate_text(weakness, v) for v in (weakness.rate, weakness.low, weakness.high, weakness.rate_elsewhere)
    )
    rate = f"{rate} ({low} to {high})"
    if weakness.bias is not None:
        lean = "mostly too high" if weakness.bias > 0 else "mostly too low"
        direction = lean if abs(weakness.bias) > weakness.rate / 3 else "in both directions"
        return f"off by {rate} on average against {elsewhere} elsewhere, {direction}"
    among = plural(weakness.among, "row")
    said = {
        "misses": f"misses {rate} of its {among} of class {quoted(rows.classes[-1]) if rows.classes else ''}",
        "false alarms": f"false alarms on {rate} of its {plural(weakness.among, 'negative')}",
        "errors": f"wrong on {rate}",
        "broken": f"the baseline wins {rate} of the {among} on which the two differ",
    }[weakness.kind]
    return f"{said}, against {elsewhere} elsewhere"


def slice_detail(found: Slice, rows: Predictions) -> str:
    whole = (
        "broken rows" if found.weaknesses[0].kind == "broken" else "error" if rows.task == "regression" else "errors"
    )
    weaknesses = "; ".join(weakness_text(weakness, rows) for weakness in found.weaknesses)
    return f"{plural(found.rows, 'row')}; {weaknesses}; {percent(found.share_of_errors)} of all {whole}."


def slice_rows_heading(found: Slice) -> str:
    if found.kind_of_error is not None:
        return f"Its {found.weaknesses[0].kind}, which make it weak"
    return "Its rows" if found.weaknesses[0].bias is not None else "Its wrong rows"


def slices_headline(slices: Slices) -> str:
    if not slices.searched:
        return "There is no column to search. Add some, such as region, date or text, to see where the model fails."
    if not slices.tried:
        return "Nothing stands out: there are too few rows or errors to test any slice."
    if slices.withheld and not slices.found:
        return "Nothing stands out in the columns that are shared here."
    if not slices.found:
        return (
            f"Nothing stands out. Of {plural(slices.tried, 'slice')} tried, none does worse than chance would explain."
        )
    first = slices.found[0]
    count = f"{plural(len(slices.found), 'weak slice')} {'stands' if len(slices.found) == 1 else 'stand'} out."
    return f"{count} The model loses most where {first.description}."


def slices_method(slices: Slices) -> list[str]:
    lines = []
    if slices.tried:
        pairs = "in pairs" if slices.paired is None else f"the {slices.paired} most promising in pairs"
        tried = f"{plural(slices.tried, 'slice')} of {plural(len(slices.searched), 'column')}"
        lines.append(f"Tried {tried}, alone and {pairs}, and corrected for that number.")
    if slices.withheld:
        lines.append(f"Not shown: {plural(slices.withheld, 'weak slice')} in columns that are not shared.")
    for reason in dict.fromkeys(slices.left_out.values()):
        names = [name for name, why in slices.left_out.items() if why == reason]
        lines.append(
            f"Left out {listed(names, 30)}: {reason.replace('it ', 'each ', 1) if len(names) > 1 else reason}."
        )
    return lines


def largest_gap(metric: Metric, estimates: list[tuple[Group, Estimate]]) -> str:
    judged = [(e.value, g.title, e) for g, e in estimates if e.value is not None and not g.is_too_small(e)]
    if len(judged) < 2:
        return f"Fewer than two groups have enough rows to compare their {mid_sentence(metric.label)}."
    (low, low_label, lowest), (high, high_label, highest) = (pick(judged, key=lambda j: j[0]) for pick in (min, max))
    if low == high:
        return f"{metric.label} is {metric.text(low)} in every group that is large enough to judge."
    said = (
        f"The largest gap in {mid_sentence(metric.label)} is {metric.change_text(high - low).lstrip('+')}: "
        f"{metric.text(high)} for {quoted(high_label)} against {metric.text(low)} for {quoted(low_label)}."
    )
    if lowest.high is None or highest.low is None:
        return said
    # The widest of many gaps is wide by chance, so it answers for every pair of groups.
    error = math.hypot(high - highest.low, lowest.high - low) / Z95
    is_clear = high - low > -NormalDist().inv_cdf(0.025 / math.comb(len(judged), 2)) * error
    among = f"among {len(judged)} groups " if len(judged) > 2 else ""
    return f"{said} A gap this wide {among}{'is unlikely to' if is_clear else 'could'} be chance."


def groups_note(evaluation: Evaluation, column: str) -> str:
    """How the groups were made, where that is not plain from their names."""
    bins = evaluation.view.bins_of(column) or usual_bins(evaluation.rows, evaluation.dataset.table[column])
    groups = [group for group, _ in evaluation.groups(column)]
    parts = [f"Each point is one {bins}."] * (bins in PERIOD_DAYS)
    if bins not in PERIOD_DAYS and len(groups) > MOST_GROUPS_DRAWN:
        parts.append(f"The chart shows the {MOST_GROUPS_DRAWN} weakest of {len(groups):,} groups.")
    if groups[-1].label == OTHER and not evaluation.disclosure.rows:
        parts.append(f"{OTHER} pools the groups whose numbers could tell about fewer than {SMALLEST_GROUP} rows.")
    return " ".join(parts)


def mistakes_headline(evaluation: Evaluation) -> str:
    rows = evaluation.rows
    size = plural(rows.size, "row")
    if rows.task == "regression":
        median = number(evaluation.metric("median_ae").value)
        return f"Half of the {size} are off by more than {median}."
    counts = evaluation.summary.row_counts
    if counts.total == counts.exact:
        return f"The model is right on all {size}."
    said = f"The model is wrong on {amount(float(counts.total - counts.exact))} of {size}"
    if rows.task == "binary":
        said += f": {plural(float(counts.fp[1]), 'false alarm')} and {plural(float(counts.fn[1]), 'miss', 'misses')}"
    return f"{said}."


def order_sentence(summary: Summary, chosen: RowFilter) -> str:
    if chosen.sort is not None:
        return f"Sorted by {quoted(chosen.sort)}, {'descending' if chosen.descending else 'ascending'}."
    rows = summary.rows
    if chosen.suspects:
        return "The likeliest wrong labels come first."
    if rows.task == "regression":
        return "The largest errors come first."
    if rows.scores or rows.confidence is not None:
        return f"The most confident {'mistakes' if chosen.wrong_only else 'answers'} come first."
    return "Rows with the most wrong labels come first." if rows.task == "multilabel" else "In the file's order."


def top_scores(summary: Summary, row: int, most: int = 5) -> list[tuple[str, float]]:
    rows = summary.rows
    if rows.task == "binary":
        return [(rows.classes[1], float(rows.score[row]))] if rows.scores else []
    if rows.confidence is not None:
        return [(rows.classes[summary.predicted[row]], float(rows.confidence[row]))]
    codes, scores = list(rows.scores), np.array([score[row] for score in rows.scores.values()])
    return [(rows.classes[codes[place]], float(scores[place])) for place in largest(scores, most)]


def nearness(summary: Summary, row: int) -> str | None:
    """How near the call on one row was."""
    rows = summary.rows
    if rows.task == "regression":
        errors = absolute_error(rows)
        share = percent(float(np.mean(errors < errors[row])))
        return f"It is off by {number(float(errors[row]))}, more than on {share} of rows."
    if rows.task == "binary" and (score := shown_score(summary)) is not None:
        if 1 in summary.thresholds:
            return f"Its score is {_distance(float(score[row]), summary.thresholds[1])}."
        others = score[summary.predicted != summary.predicted[row]]
        gap = (
            f", {number(float(np.abs(others - score[row]).min()))} from the nearest row predicted otherwise"
            if len(others)
            else ""
        )
        return f"Its score is {number(float(score[row]))}{gap}."
    if rows.task == "multilabel":
        wrong = [code for code in summary.thresholds if rows.truth[row, code] != summary.predicted[row, code]]
        calls = [
            f"{quoted(rows.classes[code])} scores {_distance(float(rows.scores[code][row]), summary.thresholds[code])}"
            for code in wrong[:3]
        ]
        return "; ".join(calls) + "." if calls else None
    if len(top := top_scores(summary, row, len(rows.scores))) < 2:
        return None
    truth = rows.classes[rows.truth[row]]
    place = next((place for place, (label, _) in enumerate(top) if label == truth), None)
    parts = [f"{quoted(top[0][0])} leads {quoted(top[1][0])} by {number(top[0][1] - top[1][1])}"]
    return ". ".join(parts + ([f"The given label, {quoted(truth)}, is in place {place + 1}"] if place else [])) + "."


def _distance(score: float, threshold: float) -> str:
    gap = f"{number(abs(score - threshold))} {'above' if score >= threshold else 'below'}"
    return f"{number(score)}, {gap} the threshold of {exact(threshold)}"


def slices_holding(evaluation: Evaluation, place: int) -> str:
    """Which weak slices hold the table's row number `place`."""
    table, slices = evaluation.dataset.table, evaluation.weak_slices().found
    holding = [found.description for found in slices if all(c.matches(table)[place] for c in found.conditions)]
    if not holding:
        return "It lies in no weak slice."
    return f"It lies in the weak {'slice' if len(holding) == 1 else 'slices'} where {joined(holding, 'and where')}."
