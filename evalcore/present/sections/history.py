"""Has the model really changed, and why?"""

import math
from datetime import UTC, datetime
from functools import partial
from typing import Any

from evalcore.analysis.history.record import Figures
from evalcore.analysis.history.reference import Verdict, outcomes, verdicts
from evalcore.analysis.history.shift import Shift
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.analysis.slices.results import rate_text
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Folded, Section, Sentence, TextRows, TextTable, Trend, chart
from evalcore.present.cards import difference_text
from evalcore.present.exports import as_markdown, markdown_text
from evalcore.present.figures.history import history_figure, trend_picture
from evalcore.stats.estimate import Difference, Estimate
from evalcore.tasks.decisions import ABSOLUTE
from evalcore.util.messages import message, message_in
from evalcore.util.wording import COMMA, NOTHING, amount, counted, mid_sentence, percent, sentences, separated, span

RUNS_IN_A_BRIEF = 30
_NAMED = 0.05  # the p-value under which a group is named, once the run is known to have changed
_NEGLIGIBLE = 0.01  # of the largest part of a change, or of the rows
# A run is stored with English keys, which JSON shows too. These word them for a table.
_STANDINGS: dict[str | None, str] = {
    None: NOTHING,
    "better": message("better"),
    "worse": message("worse"),
    "unclear": message("unclear"),
    "in line": message("in line"),
}
_TARGET_STATUSES = {
    "met": message_in("target", "met"),
    "missed": message_in("target", "missed"),
    "too close to call": message_in("target", "too close to call"),
    "unknown": message_in("target", "unknown"),
}
_SLICE_STATUSES = {
    "new": message_in("slice", "new"),
    "still there": message_in("slice", "still there"),
    "cured": message_in("slice", "cured"),
    "too few rows to tell": message_in("slice", "too few rows to tell"),
}


def day_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def figures_text(metric: Metric, figures: Figures) -> str:
    ends = span(metric.text, figures[1], figures[2])
    value = metric.text(figures[0])
    return message("{value} ({interval})", value=value, interval=ends) if ends else value


def change_sentence(timeline: Timeline, place: int, metric: Metric) -> str:
    run = timeline.runs[place]
    value, verdict = run.figures(metric.key)[0], verdicts(timeline, metric.key)[place]
    now = message("undefined") if value is None else metric.text(value)
    if run.is_biased:
        return counted(
            "There is no verdict on {run} yet: {count} row lacks a truth, and the others are not a random part. "
            "On those, {metric} is {value}. Push it again when more labels are in.",
            "There is no verdict on {run} yet: {count} rows lack a truth, and the others are not a random part. "
            "On those, {metric} is {value}. Push it again when more labels are in.",
            run.record.get("left_out", 0),
            run=run.name,
            metric=mid_sentence(metric.label),
            value=now,
        )
    standing = message("{metric} is {value} in {run}.", metric=metric.label, value=now, run=run.name)
    if verdict is None:
        return sentences(standing, run.record["problem"] or message("There is no earlier run to compare it with."))
    before = timeline.runs[place - 1].name if verdict.reference is None else verdict.reference.name
    if value is None:
        return message(
            "{metric} is undefined in {run}, so it cannot be compared with {before}.",
            metric=metric.label,
            run=run.name,
            before=before,
        )
    if verdict.figures[0] is None:
        return sentences(
            standing, message("It cannot be compared with {before}, in which it is undefined.", before=before)
        )
    return _verdict_sentences(run, before, verdict, metric)


def _verdict_sentences(run: Run, before: str, verdict: Verdict, metric: Metric) -> str:
    outcome = {
        "better": message("{run} is better than {before}.", run=run.name, before=before),
        "worse": message("{run} is worse than {before}.", run=run.name, before=before),
        "unclear": message("{run} is not clearly better or worse than {before}.", run=run.name, before=before),
    }[verdict.outcome]
    values = {
        "metric": metric.label,
        "value": metric.text(run.figures(metric.key)[0]),
        "change": _change_text(metric, verdict.figures),
    }
    if run.record["is_paired"] and verdict.reference is None:
        parts = [outcome, message("{metric} is {value}, a change of {change}, measured on the same rows.", **values)]
    else:
        parts = [outcome, message("{metric} is {value}, a change of {change}, measured on different rows.", **values)]
    if (left_out := run.record.get("left_out", 0)) > _NEGLIGIBLE * run.record["rows"]:
        parts.append(
            counted(
                "That leaves out {count} row without a truth or an output.",
                "That leaves out {count} rows without a truth or an output.",
                left_out,
            )
        )
    if verdict.outcome != "unclear" and not verdict.excludes_zero:
        parts.append(message("That verdict rests on one group, since over all the rows the change could be chance."))
    elif verdict.outcome == "unclear" and verdict.excludes_zero:
        parts.append(message("Among many runs, chance gives such a change now and then."))
    return sentences(*parts)


def _change_text(metric: Metric, figures: Figures) -> str:
    value, low, high = figures
    return difference_text(metric, Difference(value, low, high))


def reasons(shift: Shift | None, metric: Metric) -> Section:
    """The parts of a change, the largest first."""
    if shift is None:
        return []
    parts = [
        (shift["by_model"], _model_reason(shift, metric)),
        (shift["by_mix"], _mix_reason(shift, metric)),
        (shift["by_rate"], _rate_reason(shift, metric)),
    ]
    parts.sort(key=lambda part: -abs(part[0]))
    smallest = _NEGLIGIBLE * abs(parts[0][0])
    return [Sentence(separated("\n", (reason for size, reason in parts if abs(size) > smallest)))]


def _model_reason(shift: Shift, metric: Metric) -> str:
    culprit, change = shift["culprit"], metric.change_text(shift["by_model"])
    if culprit is None or culprit["p"] >= _NAMED:
        return message("{change} comes from the model itself, on like rows. No one group stands out.", change=change)
    if not culprit["group"]:
        return message(
            "{change} comes from the model itself, most clearly in one group, whose name is withheld.", change=change
        )
    values = {"change": change, "group": culprit["group"]}
    if metric.gain(0, shift["by_model"]) <= 0:
        reason = message("{change} comes from the model doing worse, most clearly where {group}.", **values)
    else:
        reason = message("{change} comes from the model doing better, most clearly where {group}.", **values)
    before, after = map(metric.text, culprit["values"])
    there = message(
        "There, {metric} went from {before} to {after}.", metric=mid_sentence(metric.label), before=before, after=after
    )
    return sentences(reason, there)


def _mix_reason(shift: Shift, metric: Metric) -> str:
    change = metric.change_text(shift["by_mix"])
    if (mix := shift["mix"]) is None:
        return message("{change} comes from a change in the mix of rows.", change=change)
    before, after = map(percent, mix["shares"])
    return message(
        "{change} comes from a change in the mix of rows: those where {group} went from {before} to {after} of all.",
        change=change,
        group=mix["group"],
        before=before,
        after=after,
    )


def _rate_reason(shift: Shift, metric: Metric) -> str:
    change = metric.change_text(shift["by_rate"])
    if shift["rates"] is None:
        return message("{change} comes from a change in how common each class is.", change=change)
    before, after = map(percent, shift["rates"])
    return message(
        "{change} comes from the positive rate, which went from {before} to {after}.",
        change=change,
        before=before,
        after=after,
    )


def latest_change(timeline: Timeline, metric: Metric, place: int = -1) -> Section:
    """For the last run, any trend leads, unless the run itself is the news."""
    place %= len(timeline.runs)
    run, verdict = timeline.runs[place], verdicts(timeline, metric.key)[place]
    headline, why = change_sentence(timeline, place, metric), _why(timeline, metric, place)
    trend = trend_of(timeline, metric.key) if run is timeline.runs[-1] else None
    if trend is None or trend.since is None:
        return [Sentence(headline, "answer"), *why]
    values = {
        "metric": metric.label,
        "run": trend.since.name,
        "before": metric.text(trend.reference.value),
        "reference": trend.reference.name,
        "now": metric.text(trend.level),
    }
    if trend.direction == "better":
        over_time = message(
            "{metric} has got better since {run}: it was {before} in {reference}, and is now about {now}.", **values
        )
    else:
        over_time = message(
            "{metric} has got worse since {run}: it was {before} in {reference}, and is now about {now}.", **values
        )
    if verdict is not None and verdict.outcome != "unclear":
        if trend.since is run:
            return [Sentence(headline, "answer"), *why]
        if verdict.outcome != trend.direction:
            return [Sentence(headline, "answer"), *why, Sentence(over_time)]
    elif verdict is not None and not run.record["is_paired"]:
        headline = message(
            "In {run} itself, it is {value}.", run=run.name, value=figures_text(metric, run.figures(metric.key))
        )
    return [Sentence(over_time, "answer"), Sentence(headline), *why]


def _why(timeline: Timeline, metric: Metric, place: int) -> Section:
    """A change that chance could give is not explained."""
    run, before, verdict = timeline.runs[place], timeline.runs[place - 1], verdicts(timeline, metric.key)[place]
    if verdict is None or verdict.outcome == "unclear" or run.record["key"] != metric.key or before.is_biased:
        return []
    parts = reasons(run.record["shift"], metric)
    if verdict.reference is None or not parts:
        return parts
    size = _change_text(metric, run.record["changes"][metric.key]["figures"])
    return [Sentence(message("From {run} alone, the change is {change}.", run=before.name, change=size)), *parts]


def change_in_words(timeline: Timeline, metric: Metric, place: int) -> str:
    return sentences(*(block.text for block in latest_change(timeline, metric, place) if isinstance(block, Sentence)))


def run_lines(timeline: Timeline, metric: Metric) -> TextRows:
    """The latest first."""
    runs, targets = timeline.runs[::-1], [target for target in timeline.targets(metric.key) if not target.by]
    columns = [
        [message_in("project", "Run"), *(run.name for run in runs)],
        [message("Date"), *(day_text(run.moment) for run in runs)],
        [metric.label, *(figures_text(metric, run.figures(metric.key)) for run in runs)],
        [
            message_in("difference", "Change"),
            *(_STANDINGS[outcome] for outcome in outcomes(timeline, metric.key)[::-1]),
        ],
    ]
    if (trend := trend_of(timeline, metric.key)) is not None and trend.since is not None:
        columns.append([message("Against the reference"), *(_STANDINGS[trend.standing(run, metric)] for run in runs)])
    if targets:
        estimates = (Estimate(None) if run.is_biased else _as_estimate(run.figures(metric.key)) for run in runs)
        statuses = ([_TARGET_STATUSES[target.status(estimate)] for target in targets] for estimate in estimates)
        columns.append([message("Target"), *(separated(COMMA, each) for each in statuses)])
    columns.append([message_in("how many", "Rows"), *(amount(run.record["rows"]) for run in runs)])
    if any(run.tags for run in runs):
        columns.append([message_in("project", "Tags"), *map(_tags_text, runs)])
    return [list(line) for line in zip(*columns, strict=True)]


def _as_estimate(figures: Figures) -> Estimate:
    value, low, high = figures
    if low is None and high is None:
        return Estimate(value)
    return Estimate(value, lambda: (-math.inf if low is None else low, math.inf if high is None else high))


def _tags_text(run: Run) -> str:
    return ", ".join(f"{name}={value}" if value else name for name, value in run.tags.items())


def followed_slices(run: Run) -> Section:
    if not run.record["slices"]:
        return []
    lines = [
        [
            message("Weak slice"),
            message("Status"),
            message_in("slice", "Kind"),
            message_in("slice", "There"),
            message_in("slice", "Against"),
        ]
    ]
    for weak in run.record["slices"]:
        fault = weak.get("fault")
        scale = ABSOLUTE if fault and fault["outcome"] == "value" else weak["kind"]
        there, against = rate_text(scale, weak["rate"]), rate_text(scale, weak["rate_elsewhere"])
        if weak["rate"] is not None and fault:
            there, against = message("{value} observed", value=there), message("{value} expected", value=against)
        elif weak["rate"] is not None:
            against = message("{value} elsewhere", value=against)
        lines.append([weak["description"], _SLICE_STATUSES[weak["status"]], weak["kind"], there, against])
    return [Sentence(message("Weak slices"), "heading"), TextTable(message("Weak slices"), lines)]


def history_chart(timeline: Timeline, metric: Metric) -> Section:
    note = message("A triangle marks a run that clearly differs from those before it.")
    if (trend := trend_of(timeline, metric.key)) is not None:
        band = message(
            "The blue band holds 19 in 20 runs of a model as good as in {reference}.", reference=trend.reference.name
        )
        note = sentences(note, band)
    return [chart(message("The metric in each run"), partial(history_figure, timeline, metric), note)]


def history_section(timeline: Timeline, metric: Metric) -> Section:
    return [
        *latest_change(timeline, metric),
        *history_chart(timeline, metric),
        TextTable(message_in("project", "Runs"), run_lines(timeline, metric)),
        *followed_slices(timeline.runs[-1]),
    ]


def trend_section(timeline: Timeline) -> Section:
    """For a project's link."""
    if len(timeline.runs) < 2:
        return []
    metric, shown = timeline.metric(), timeline.runs[-RUNS_IN_A_BRIEF:]
    first, last = (
        message("{run}: {value}", run=run.name, value=metric.text(run.figures(metric.key)[0]))
        for run in (shown[0], shown[-1])
    )
    change, *why = latest_change(timeline, metric)
    assert isinstance(change, Sentence)
    return [
        Sentence(message("Over time"), "heading"),
        Trend(trend_picture(timeline, metric.key, len(shown), 110), (first, last)),
        Sentence(change.text),
        *why,
        Folded(
            "history",
            message_in("project", "Each run"),
            lambda: [TextTable(message_in("project", "Runs"), run_lines(timeline, metric)[: 1 + len(shown)])],
        ),
    ]


def history_json(timeline: Timeline, metric: Metric) -> dict[str, Any]:
    def named(figures: Figures) -> dict[str, float | None]:
        return dict(zip(("value", "low", "high"), figures, strict=True))

    runs = [
        {
            "run": run.name,
            "date": datetime.fromtimestamp(run.moment, UTC).isoformat(timespec="seconds"),
            "tags": run.tags,
            "rows": run.record["rows"],
            "metrics": {key: named(figures) for key, figures in run.record["metrics"].items()},
            "change": outcomes(timeline, metric.key)[place],
            "difference": named(change["figures"]) if (change := run.record["changes"].get(metric.key)) else None,
            "paired": run.record["is_paired"],
            "sentence": change_in_words(timeline, metric, place),
            "slices": run.record["slices"],
        }
        for place, run in enumerate(timeline.runs)
    ]
    trend = trend_of(timeline, metric.key)
    return {
        "project": timeline.name,
        "metric": metric.key,
        "trend": trend.direction if trend else None,
        "since": trend.since.name if trend and trend.since else None,
        "runs": runs,
    }


def run_markdown(
    timeline: Timeline, place: int, leading: list[str], failures: list[str], remarks: list[str], address: str
) -> str:
    """For a pull request."""
    run, catalogue = timeline.runs[place], timeline.catalogue
    lines = [["Metric", "Value", "Change", "Finding"]]
    for key in dict.fromkeys([run.record["key"], *leading]):
        verdict = verdicts(timeline, key)[place]
        change = [NOTHING] * 2 if verdict is None else [_change_text(catalogue[key], verdict.figures), verdict.outcome]
        lines.append([catalogue[key].label, figures_text(catalogue[key], run.figures(key)), *change])
    change_blocks = latest_change(timeline, catalogue[run.record["key"]], place)
    parts = [
        f"### {markdown_text(timeline.name)}: {markdown_text(run.name)}",
        *(f"**Gate failed.** {markdown_text(failure)}" for failure in failures),
        *(markdown_text(block.text) for block in change_blocks if isinstance(block, Sentence)),
        *map(markdown_text, remarks),
        as_markdown(lines).rstrip(),
        *(as_markdown(block.lines).rstrip() for block in followed_slices(run) if isinstance(block, TextTable)),
        f"[Open in evalcore]({address})",
    ]
    return "\n\n".join(parts) + "\n"
