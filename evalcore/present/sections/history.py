"""Has the model really changed, and why?"""

import math
from datetime import UTC, datetime
from functools import partial
from typing import Any

from evalcore.analysis.history.record import Figures
from evalcore.analysis.history.reference import outcomes, verdicts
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
from evalcore.util.wording import NOTHING, amount, mid_sentence, percent, plural, span

RUNS_IN_A_BRIEF = 30
_NAMED = 0.05  # the p-value under which a group is named, once the run is known to have changed
_NEGLIGIBLE = 0.01  # of the largest part of a change, or of the rows


def day_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def figures_text(metric: Metric, figures: Figures) -> str:
    ends = span(metric.text, figures[1], figures[2])
    return f"{metric.text(figures[0])} ({ends})" if ends else metric.text(figures[0])


def change_sentence(timeline: Timeline, place: int, metric: Metric) -> str:
    run = timeline.runs[place]
    value, verdict = run.figures(metric.key)[0], verdicts(timeline, metric.key)[place]
    now = f"{metric.label} is {'undefined' if value is None else metric.text(value)}"
    if run.is_biased:
        return (
            f"There is no verdict on {run.name} yet: {plural(run.record.get('left_out', 0), 'row')} lack a truth, and "
            f"the others are not a random part. On those, {mid_sentence(now)}. Push it again when more labels are in."
        )
    if verdict is None:
        return f"{now} in {run.name}. {run.record['problem'] or 'There is no earlier run to compare it with.'}"
    before = timeline.runs[place - 1].name if verdict.reference is None else verdict.reference.name
    if value is None:
        return f"{now} in {run.name}, so it cannot be compared with {before}."
    if verdict.figures[0] is None:
        return f"{now} in {run.name}. It cannot be compared with {before}, in which it is undefined."
    is_clear = verdict.outcome != "unclear"
    how = verdict.outcome if is_clear else "not clearly better or worse"
    rows = "the same rows" if run.record["is_paired"] and verdict.reference is None else "different rows"
    size = _change_text(metric, verdict.figures)
    sentence = f"{run.name} is {how} than {before}. {now}, a change of {size}, measured on {rows}."
    if (left_out := run.record.get("left_out", 0)) > _NEGLIGIBLE * run.record["rows"]:
        sentence += f" That leaves out {plural(left_out, 'row')} without a truth or an output."
    if is_clear == verdict.excludes_zero:
        return sentence
    if is_clear:
        return f"{sentence} That verdict rests on one group, since over all the rows the change could be chance."
    return f"{sentence} Among many runs, chance gives such a change now and then."


def _change_text(metric: Metric, figures: Figures) -> str:
    value, low, high = figures
    return difference_text(metric, Difference(value, low, high))


def reasons(shift: Shift | None, metric: Metric) -> Section:
    """The parts of a change, the largest first."""
    if shift is None:
        return []
    parts = [
        (shift["by_model"], _model_reason(shift, metric)),
        (shift["by_mix"], _mix_reason(shift)),
        (shift["by_rate"], _rate_reason(shift)),
    ]
    parts.sort(key=lambda part: -abs(part[0]))
    smallest = _NEGLIGIBLE * abs(parts[0][0])
    sentences = [f"{metric.change_text(size)} comes from {why}." for size, why in parts if abs(size) > smallest]
    return [Sentence("\n".join(sentences))]


def _model_reason(shift: Shift, metric: Metric) -> str:
    culprit = shift["culprit"]
    if culprit is None or culprit["p"] >= _NAMED:
        return "the model itself, on like rows. No one group stands out"
    if not culprit["group"]:
        return "the model itself, most clearly in one group, whose name is withheld"
    before, after = map(metric.text, culprit["values"])
    how = "worse" if metric.gain(0, shift["by_model"]) <= 0 else "better"
    return (
        f"the model doing {how}, most clearly where {culprit['group']}. There, {mid_sentence(metric.label)} went "
        f"from {before} to {after}"
    )


def _mix_reason(shift: Shift) -> str:
    if (mix := shift["mix"]) is None:
        return "a change in the mix of rows"
    before, after = map(percent, mix["shares"])
    return f"a change in the mix of rows: those where {mix['group']} went from {before} to {after} of all"


def _rate_reason(shift: Shift) -> str:
    if shift["rates"] is None:
        return "a change in how common each class is"
    before, after = map(percent, shift["rates"])
    return f"the positive rate, which went from {before} to {after}"


def latest_change(timeline: Timeline, metric: Metric, place: int = -1) -> Section:
    """For the last run, any trend leads, unless the run itself is the news."""
    place %= len(timeline.runs)
    run, verdict = timeline.runs[place], verdicts(timeline, metric.key)[place]
    headline, why = change_sentence(timeline, place, metric), _why(timeline, metric, place)
    trend = trend_of(timeline, metric.key) if run is timeline.runs[-1] else None
    if trend is None or trend.since is None:
        return [Sentence(headline, "answer"), *why]
    over_time = (
        f"{metric.label} has got {trend.direction} since {trend.since.name}: it was "
        f"{metric.text(trend.reference.value)} in {trend.reference.name}, and is now about {metric.text(trend.level)}."
    )
    if verdict is not None and verdict.outcome != "unclear":
        if trend.since is run:
            return [Sentence(headline, "answer"), *why]
        if verdict.outcome != trend.direction:
            return [Sentence(headline, "answer"), *why, Sentence(over_time)]
    elif verdict is not None and not run.record["is_paired"]:
        headline = f"In {run.name} itself, it is {figures_text(metric, run.figures(metric.key))}."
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
    return [Sentence(f"From {before.name} alone, the change is {size}."), *parts]


def change_in_words(timeline: Timeline, metric: Metric, place: int) -> str:
    return " ".join(block.text for block in latest_change(timeline, metric, place) if isinstance(block, Sentence))


def run_lines(timeline: Timeline, metric: Metric) -> TextRows:
    """The latest first."""
    runs, targets = timeline.runs[::-1], [target for target in timeline.targets(metric.key) if not target.by]
    columns = [
        ["Run", *(run.name for run in runs)],
        ["Date", *(day_text(run.moment) for run in runs)],
        [metric.label, *(figures_text(metric, run.figures(metric.key)) for run in runs)],
        ["Change", *(outcome or NOTHING for outcome in outcomes(timeline, metric.key)[::-1])],
    ]
    if (trend := trend_of(timeline, metric.key)) is not None and trend.since is not None:
        columns.append(["Against the reference", *(trend.standing(run, metric) or NOTHING for run in runs)])
    if targets:
        estimates = (Estimate(None) if run.is_biased else _as_estimate(run.figures(metric.key)) for run in runs)
        columns.append(
            ["Target", *(", ".join(target.status(estimate) for target in targets) for estimate in estimates)]
        )
    columns.append(["Rows", *(amount(run.record["rows"]) for run in runs)])
    if any(run.tags for run in runs):
        columns.append(["Tags", *map(_tags_text, runs)])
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
    lines = [["Weak slice", "Status", "Kind", "There", "Against"]]
    for weak in run.record["slices"]:
        fault = weak.get("fault")
        scale = ABSOLUTE if fault and fault["outcome"] == "value" else weak["kind"]
        there, against = rate_text(scale, weak["rate"]), rate_text(scale, weak["rate_elsewhere"])
        if weak["rate"] is not None:
            there, against = (f"{there} observed", f"{against} expected") if fault else (there, f"{against} elsewhere")
        lines.append([weak["description"], weak["status"], weak["kind"], there, against])
    return [Sentence("Weak slices", "heading"), TextTable("Weak slices", lines)]


def history_chart(timeline: Timeline, metric: Metric) -> Section:
    note = "A triangle marks a run that clearly differs from those before it."
    if (trend := trend_of(timeline, metric.key)) is not None:
        note += f" The blue band holds 19 in 20 runs of a model as good as in {trend.reference.name}."
    return [chart("The metric in each run", partial(history_figure, timeline, metric), note)]


def history_section(timeline: Timeline, metric: Metric) -> Section:
    return [
        *latest_change(timeline, metric),
        *history_chart(timeline, metric),
        TextTable("Runs", run_lines(timeline, metric)),
        *followed_slices(timeline.runs[-1]),
    ]


def trend_section(timeline: Timeline) -> Section:
    """For a project's link."""
    if len(timeline.runs) < 2:
        return []
    metric, shown = timeline.metric(), timeline.runs[-RUNS_IN_A_BRIEF:]
    first, last = (f"{run.name}: {metric.text(run.figures(metric.key)[0])}" for run in (shown[0], shown[-1]))
    change, *why = latest_change(timeline, metric)
    assert isinstance(change, Sentence)
    return [
        Sentence("Over time", "heading"),
        Trend(trend_picture(timeline, metric.key, len(shown), 110), (first, last)),
        Sentence(change.text),
        *why,
        Folded("history", "Each run", lambda: [TextTable("Runs", run_lines(timeline, metric)[: 1 + len(shown)])]),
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
