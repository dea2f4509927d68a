"""Has the model really changed, and why?"""

import math
from datetime import UTC, datetime
from functools import partial
from typing import Any

from evalcore.analysis.history.record import Figures
from evalcore.analysis.history.shift import Shift
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.slices.findings import rate_text
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Folded, Section, Sentence, TextRows, TextTable, Trend, chart
from evalcore.present.cards import difference_text
from evalcore.present.exports import as_markdown, markdown_text
from evalcore.present.figures.history import history_figure, trend_picture
from evalcore.stats.estimate import Difference, Estimate
from evalcore.util.wording import NOTHING, amount, mid_sentence, percent, span

RUNS_IN_A_BRIEF = 30
_NAMED = 0.05  # the p-value under which a group is named, once the run is known to have changed


def day_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def figures_text(metric: Metric, figures: Figures) -> str:
    ends = span(metric.text, figures[1], figures[2])
    return f"{metric.text(figures[0])} ({ends})" if ends else metric.text(figures[0])


def change_sentence(timeline: Timeline, place: int, metric: Metric) -> str:
    run = timeline.runs[place]
    now = f"{metric.label} is {metric.text(run.figures(metric.key)[0])}"
    if not place or (change := run.record["changes"].get(metric.key)) is None:
        return f"{now} in {run.name}. {run.record['problem'] or 'There is no earlier run to compare it with.'}"
    how = "not clearly better or worse" if change["outcome"] == "unclear" else change["outcome"]
    size = difference_text(metric, Difference(*change["figures"]))  # type: ignore[arg-type]
    rows = "the same rows" if run.record["is_paired"] else "different rows"
    return f"{run.name} is {how} than {timeline.runs[place - 1].name}. {now}, a change of {size}, measured on {rows}."


def reasons(shift: Shift | None, metric: Metric) -> Section:
    """The parts of a change, the largest first."""
    if shift is None:
        return []
    mix, rates, culprit = shift["mix"], shift["rates"], shift["culprit"]
    model = "the model itself, on like rows. No one group stands out"
    if culprit and culprit["p"] < _NAMED and not culprit["group"]:
        model = "the model itself, most clearly in one group, whose name is withheld"
    elif culprit and culprit["p"] < _NAMED:
        before, after = map(metric.text, culprit["values"])
        how = "worse" if metric.gain(0, shift["by_model"]) <= 0 else "better"
        model = (
            f"the model doing {how}, most clearly where {culprit['group']}. There, {mid_sentence(metric.label)} went "
            f"from {before} to {after}"
        )
    groups = "a change in the mix of rows"
    if mix:
        groups += (
            f": those where {mix['group']} went from {percent(mix['shares'][0])} to {percent(mix['shares'][1])} of all"
        )
    classes = "a change in how common each class is"
    if rates:
        classes = f"the positive rate, which went from {percent(rates[0])} to {percent(rates[1])}"
    parts = [(shift["by_model"], model), (shift["by_mix"], groups), (shift["by_rate"], classes)]
    parts.sort(key=lambda part: -abs(part[0]))
    said = [
        f"{metric.change_text(size)} comes from {why}." for size, why in parts if abs(size) > 0.01 * abs(parts[0][0])
    ]
    return [Sentence("\n".join(said))]


def latest_change(timeline: Timeline, metric: Metric, place: int = -1) -> Section:
    """A change that chance could give is not explained."""
    run = timeline.runs[place]
    is_explained = run.record["key"] == metric.key and run.outcome(metric.key) in ("better", "worse")
    return [
        Sentence(change_sentence(timeline, place % len(timeline.runs), metric), "answer"),
        *reasons(run.record["shift"] if is_explained else None, metric),
    ]


def change_in_words(timeline: Timeline, metric: Metric, place: int) -> str:
    return " ".join(block.text for block in latest_change(timeline, metric, place) if isinstance(block, Sentence))


def run_lines(timeline: Timeline, metric: Metric) -> TextRows:
    """The latest first."""
    has_tags, targets = any(run.tags for run in timeline.runs), [t for t in timeline.targets(metric.key) if not t.by]
    lines = [["Run", "Date", metric.label, "Change", *["Target"] * bool(targets), "Rows", *["Tags"] * has_tags]]
    for run in reversed(timeline.runs):
        figures = run.figures(metric.key)
        value, low, high = figures
        ends = -math.inf if low is None else low, math.inf if high is None else high
        estimate = Estimate(value, None if low is None and high is None else partial(tuple, ends))  # type: ignore[arg-type]
        lines.append(
            [
                *(run.name, day_text(run.moment), figures_text(metric, figures), run.outcome(metric.key) or NOTHING),
                *[", ".join(target.status(estimate) for target in targets)] * bool(targets),
                amount(run.record["rows"]),
                *[", ".join(f"{name}={value}" if value else name for name, value in run.tags.items())] * has_tags,
            ]
        )
    return lines


def followed_slices(run: Run) -> Section:
    lines = [["Weak slice", "Status", "Kind of error", "There", "Elsewhere"]]
    for one in run.record["slices"]:
        text = partial(rate_text, one["kind"])
        lines.append([one["description"], one["status"], one["kind"], text(one["rate"]), text(one["rate_elsewhere"])])
    return [Sentence("Weak slices", "heading"), TextTable("Weak slices", lines)] * (len(lines) > 1)


def history_chart(timeline: Timeline, metric: Metric) -> Section:
    note = "A triangle marks a run that clearly differs from the one before."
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
        Trend(trend_picture(shown, metric.key, 110), (first, last)),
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
            "change": run.outcome(metric.key),
            "difference": named(change["figures"]) if (change := run.record["changes"].get(metric.key)) else None,
            "paired": run.record["is_paired"],
            "sentence": change_in_words(timeline, metric, place),
            "slices": run.record["slices"],
        }
        for place, run in enumerate(timeline.runs)
    ]
    return {"project": timeline.name, "metric": metric.key, "runs": runs}


def run_markdown(timeline: Timeline, place: int, leading: list[str], failures: list[str], address: str) -> str:
    """For a pull request."""
    run, catalogue = timeline.runs[place], timeline.catalogue
    lines = [["Metric", "Value", "Change", "Finding"]]
    for key in dict.fromkeys([run.record["key"], *leading]):
        change = run.record["changes"].get(key)
        size = difference_text(catalogue[key], Difference(*change["figures"])) if change else NOTHING  # type: ignore[arg-type]
        lines.append(
            [catalogue[key].label, figures_text(catalogue[key], run.figures(key)), size, run.outcome(key) or NOTHING]
        )
    said = latest_change(timeline, catalogue[run.record["key"]], place)
    parts = [
        f"### {markdown_text(timeline.name)}: {markdown_text(run.name)}",
        *(f"**Gate failed.** {markdown_text(failure)}" for failure in failures),
        *(markdown_text(block.text) for block in said if isinstance(block, Sentence)),
        as_markdown(lines).rstrip(),
        *(as_markdown(block.lines).rstrip() for block in followed_slices(run) if isinstance(block, TextTable)),
        f"[Open in evalcore]({address})",
    ]
    return "\n\n".join(parts) + "\n"
