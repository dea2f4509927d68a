"""How the test was set up: the parts of its split, its units, and its seeds and folds."""

from evalcore.analysis.experiment import Overfitting, headline_metric, mean_and_spread, overfitting, run_values
from evalcore.analysis.model import Analysis
from evalcore.metrics.metric import Metric
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.cards import estimate_text, metric_label
from evalcore.util.messages import message, message_in
from evalcore.util.wording import NOTHING, amount, capitalized, joined, mid_sentence, quoted
from evalcore.view.choices import PART_NAMES


def rows_phrase(analysis: Analysis) -> str:
    """Such as “1,945 test rows of 312 patients”."""
    rows, dataset = analysis.rows, analysis.dataset
    part = PART_NAMES[analysis.part] if analysis.part else ""
    if analysis.view.per_unit and analysis.whole.units is not None:
        return _judged_by_unit(rows.words.count(rows.size, part), analysis.view.per_unit)
    phrase = rows.words.count(rows.size, part)
    if dataset.unit:
        phrase = rows_of_units(phrase, dataset.count_of_units(rows.unit_count))
    if rows.copies is not None and len(rows) > rows.size:
        copies, column = round(len(rows) / rows.size), quoted(dataset.roles.runs[0])
        return message("{rows}, averaged over {runs} runs by {column}", rows=phrase, runs=copies, column=column)
    return phrase


def rows_of_units(rows: str, units: str) -> str:
    return message("{rows} of {units}", rows=rows, units=units)


def _judged_by_unit(units: str, rule: str) -> str:
    return {
        "mean": message("{units}, each judged by its mean score", units=units),
        "max": message("{units}, each judged by its highest score", units=units),
        "vote": message("{units}, each judged by a vote of its rows", units=units),
    }[rule]


def spread_text(metric: Metric, spread: float | None) -> str:
    return NOTHING if spread is None else metric.size_text(spread)


def setup_sentence(analysis: Analysis) -> str:
    """For the terminal."""
    is_plain = analysis.dataset.split is None and analysis.whole.units is None
    return "" if is_plain else f"Reporting on {rows_phrase(analysis)}."


def overfitting_sentence(gap: Overfitting) -> str:
    metric = gap.metric
    values = {
        "metric": mid_sentence(metric.label),
        "training": metric.text(gap.training),
        "held_out": metric.text(gap.held_out),
        "part": PART_NAMES[gap.part],
    }
    if gap.is_large and gap.is_clear:
        return message(
            "The model has overfitted: {metric} is {training} on the training rows and {held_out} on the {part} rows.",
            **values,
        )
    if gap.is_large:
        return message(
            "There are too few rows to tell whether the model has overfitted: {metric} is {training} on the training "
            "rows and {held_out} on the {part} rows.",
            **values,
        )
    return message(
        "There is little sign of overfitting: {metric} is {training} on the training rows and {held_out} on the "
        "{part} rows.",
        **values,
    )


def parts(analysis: Analysis) -> Section:
    summaries = analysis.by_part()
    if len(summaries) < 2:
        return []
    metrics = _metrics(analysis)
    lines = [
        [
            message_in("split", "Part"),
            message_in("how many", "Rows"),
            *(metric_label(analysis, metric) for metric in metrics),
        ]
    ]
    for part, summary in summaries.items():
        estimates = (estimate_text(metric, metric.estimate(summary, analysis.view.average)) for metric in metrics)
        lines.append([capitalized(PART_NAMES[part]), amount(summary.rows.size), *estimates])
    gap = overfitting(analysis)
    title = capitalized(joined([PART_NAMES[part] for part in summaries]))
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
    lines = [[column, message_in("how many", "Rows"), *(metric_label(analysis, metric) for metric in metrics)]]
    for place, (group, _) in enumerate(by_metric[0].estimates):
        values = (by_run.metric.text(by_run.estimates[place][1].value) for by_run in by_metric)
        lines.append([group.title, amount(group.rows.size), *values])
    means, spreads = zip(
        *(mean_and_spread(run_values(analysis, column, metric.key)) for metric in metrics), strict=True
    )
    spread_texts = list(map(spread_text, metrics, spreads))
    totals = [
        [message_in("over runs", "Mean"), "", *(metric.text(mean) for metric, mean in zip(metrics, means, strict=True))]
    ]
    totals.append([message("Standard deviation"), "", *spread_texts])
    sentence = message(
        "Across the {runs} values of {column}, {metric} averages {mean}, with a standard deviation of {spread}.",
        runs=len(lines) - 1,
        column=quoted(column),
        metric=mid_sentence(metrics[0].label),
        mean=metrics[0].text(means[0]),
        spread=spread_texts[0],
    )
    return [
        Sentence(message_in("experiment", "Each run"), "heading"),
        Sentence(sentence),
        TextTable(message("Each {column}", column=column), [lines[0], *totals, *lines[1:]]),
    ]


def _metrics(analysis: Analysis) -> list[Metric]:
    keys = dict.fromkeys([headline_metric(analysis).key, *analysis.leading_metrics])
    return [analysis.catalogue[key] for key in keys]
