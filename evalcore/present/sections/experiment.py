"""How the test was set up: the parts of its split, its units, and its seeds and folds."""

from evalcore.analysis.experiment import Overfitting, headline_metric, mean_and_spread, overfitting, run_values
from evalcore.analysis.model import Analysis
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text, metric_label
from evalcore.util.wording import NOTHING, amount, joined, mid_sentence, quoted
from evalcore.view.choices import PART_NAMES

_UNIT_RULES = {"mean": "its mean score", "max": "its highest score", "vote": "a vote of its rows"}


def rows_phrase(analysis: Analysis) -> str:
    """Such as “1,945 test rows of 312 patients”."""
    rows, dataset = analysis.rows, analysis.dataset
    part = PART_NAMES[analysis.part] if analysis.part else ""
    if analysis.view.per_unit and analysis.whole.units is not None:
        return f"{rows.words.count(rows.size, part)}, each judged by {_UNIT_RULES[analysis.view.per_unit]}"
    phrase = rows.words.count(rows.size, part)
    if dataset.unit:
        phrase += f" of {dataset.unit_words.count(rows.unit_count)}"
    if rows.copies is not None and len(rows) > rows.size:
        phrase += f", averaged over {round(len(rows) / rows.size)} runs by {quoted(dataset.roles.runs[0])}"
    return phrase


def setup_sentence(analysis: Analysis) -> str:
    is_plain = analysis.dataset.split is None and analysis.whole.units is None
    return "" if is_plain else f"Reporting on {rows_phrase(analysis)}."


def overfitting_sentence(gap: Overfitting) -> str:
    metric = gap.metric
    values = (
        f"{mid_sentence(metric.label)} is {metric.text(gap.training)} on the training rows and "
        f"{metric.text(gap.held_out)} on the {PART_NAMES[gap.part]} rows"
    )
    if gap.is_large and gap.is_clear:
        return f"The model has overfitted: {values}."
    if gap.is_large:
        return f"There are too few rows to tell whether the model has overfitted: {values}."
    return f"There is little sign of overfitting: {values}."


def parts(analysis: Analysis) -> Section:
    summaries = analysis.by_part()
    if len(summaries) < 2:
        return []
    metrics = _metrics(analysis)
    lines = [["Part", "Rows", *(metric_label(analysis, metric) for metric in metrics)]]
    for part, summary in summaries.items():
        estimates = (estimate_text(metric, metric.estimate(summary, analysis.view.average)) for metric in metrics)
        lines.append([PART_NAMES[part].title(), amount(summary.rows.size), *estimates])
    gap = overfitting(analysis)
    title = joined([PART_NAMES[part] for part in summaries]).capitalize()
    return [
        Sentence(title, "heading", "parts"),
        Sentence(overfitting_sentence(gap) if gap else ""),
        TextTable(title, lines),
    ]


def runs(analysis: Analysis) -> Section:
    return [block for name in analysis.run_columns for block in _runs(analysis, name)]


def _runs(analysis: Analysis, column: str) -> Section:
    metrics = _metrics(analysis)
    by_metric = [analysis.changed(by=column, bins="values").by_group(column, metric.key) for metric in metrics]
    lines = [[column, "Rows", *(metric_label(analysis, metric) for metric in metrics)]]
    for place, (group, _) in enumerate(by_metric[0].estimates):
        values = (by_run.metric.text(by_run.estimates[place][1].value) for by_run in by_metric)
        lines.append([group.title, amount(group.rows.size), *values])
    means, spreads = zip(
        *(mean_and_spread(run_values(analysis, column, metric.key)) for metric in metrics), strict=True
    )
    spread_texts = [
        NOTHING if spread is None else metric.change_text(spread).lstrip("+")
        for metric, spread in zip(metrics, spreads, strict=True)
    ]
    totals = [["Mean", "", *(metric.text(mean) for metric, mean in zip(metrics, means, strict=True))]]
    totals.append(["Standard deviation", "", *spread_texts])
    sentence = (
        f"Across the {len(lines) - 1} values of {quoted(column)}, {mid_sentence(metrics[0].label)} averages "
        f"{metrics[0].text(means[0])}, with a standard deviation of {spread_texts[0]}."
    )
    return [
        Sentence("Each run", "heading"),
        Sentence(sentence),
        TextTable(f"Each {column}", [lines[0], *totals, *lines[1:]]),
    ]


def _metrics(analysis: Analysis) -> list[Metric]:
    keys = dict.fromkeys([headline_metric(analysis).key, *analysis.leading_metrics])
    return [analysis.catalogue[key] for key in keys]
