"""Is the new model better, and what did it break?"""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.present.blocks import Charts, Folded, Section, Sentence, TextRows, TextTable, chart
from evalcore.present.cards import difference_text, estimate_text, metric_label, p_text
from evalcore.present.figures.comparison import confusion_change, curve_figures
from evalcore.present.figures.intervals import differences_figure
from evalcore.present.sections.slices import slice_blocks
from evalcore.util.wording import amount, exact, plural


def verdicts(comparison: ModelComparison) -> Section:
    first, *others = (verdict.sentence for verdict in comparison.verdicts)
    return [Sentence(first, "answer"), Sentence("\n".join(others)), Sentence(shared_rows_sentence(comparison), "soft")]


def differences(comparison: ModelComparison) -> Section:
    keys, every_key = compared_keys(comparison), list(comparison.catalogue)

    def every_metric() -> Section:
        tables = [
            TextTable("Differences", difference_table(comparison, name, every_key)) for name in comparison.challengers
        ]
        return [
            *tables,
            TextTable(
                "Every metric for each model", list(map(list, zip(*model_table(comparison, every_key), strict=True)))
            ),
        ]

    return [
        TextTable("The models' metrics", model_table(comparison, keys)),
        Sentence("Differences from the baseline", "heading"),
        chart("Paired differences", lambda: differences_figure(comparison, keys), differences_note(comparison)),
        Folded("all_differences", "Every metric, with its test", every_metric),
        Charts(lambda: curve_figures(comparison)),
    ]


def matrix_change(comparison: ModelComparison, name: str, label: int = 0) -> Section:
    note = f"{name} minus {comparison.baseline}. Blue is a change for the better, orange for the worse."
    return [chart("Change in the confusion matrix", lambda: confusion_change(comparison, name, label), note)]


def worse_slices_section(comparison: ModelComparison, name: str) -> Section:
    worse, baseline = comparison.worse_slices(name), comparison.baseline
    if worse.found:
        return [Sentence(f"Where {name} is worse than {baseline}", "strong"), *slice_blocks(worse, comparison.rows)]
    if worse.withheld:
        return [
            Sentence(f"{name} is worse than {baseline} in {plural(worse.withheld, 'slice')} of columns not shared.")
        ]
    return [Sentence(f"No slice stands out in which {name} is clearly worse than {baseline}.")] * bool(worse.searched)


def changes(comparison: ModelComparison) -> Section:
    return [Sentence(changes_sentence(comparison, name)) for name in comparison.challengers]


def compared_keys(comparison: ModelComparison) -> list[str]:
    leading = comparison.analyses[comparison.baseline].rows.leading_metrics()
    return [key for key in dict.fromkeys([comparison.deciding_metric.key, *leading]) if key in comparison.catalogue]


def model_table(comparison: ModelComparison, keys: list[str]) -> TextRows:
    first, summaries = comparison.analyses[comparison.baseline], comparison.summaries
    columns = {"Model": [f"{name} (baseline)" if name == comparison.baseline else name for name in summaries]}
    if comparison.costs:
        columns["Total cost"] = list(map(amount, comparison.costs.values()))
    for key in keys:
        metric = comparison.catalogue[key]
        columns[metric_label(first, metric)] = [
            estimate_text(metric, comparison.estimate(name, key)) for name in summaries
        ]
    if comparison.rows.positive is not None and any(summary.thresholds for summary in summaries.values()):
        columns["Threshold"] = [
            exact(s.thresholds[1]) if s.thresholds else "as in the file" for s in summaries.values()
        ]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def class_by_model(comparison: ModelComparison, key: str) -> TextRows:
    metric, summaries = comparison.catalogue[key], comparison.summaries
    return [[comparison.rows.class_noun, *summaries]] + [
        [label, *(estimate_text(metric, metric.estimate(summary, code=code)) for summary in summaries.values())]
        for code, label in enumerate(comparison.rows.classes)
    ]


def difference_table(comparison: ModelComparison, name: str, keys: list[str]) -> TextRows:
    contests = [comparison.contest(name, key) for key in keys]
    return [["Metric", f"{name} − {comparison.baseline}", "Test", "Finding"]] + [
        [c.metric.label, difference_text(c.metric, c.difference), p_text(c.difference), ("", "better", "worse")[c.sign]]
        for c in contests
    ]


def changes_sentence(comparison: ModelComparison, name: str) -> str:
    pairing = comparison.pairing(name)
    fixed, broke = (amount(comparison.rows.size_of(which)) for which in (pairing.fixed, pairing.broke))
    if not comparison.rows.classes:
        return f"{name} is closer than {comparison.baseline} on {fixed} rows, and further off on {broke}."
    return f"{name} fixes {fixed} of {comparison.baseline}'s wrong rows, and breaks {broke} of its right ones."


def shared_rows_sentence(comparison: ModelComparison) -> str:
    left_out = f", leaving out {amount(comparison.left_out)} that some model lacks" if comparison.left_out else ""
    return f"Compared on the {plural(comparison.rows.size, 'row')} that all models share{left_out}."


def differences_note(comparison: ModelComparison) -> str:
    said = "Bars are paired 95% intervals, and a filled point is a clear difference."
    if len(comparison.challengers) > 1:
        said += " The tests allow for the number of models; the bars do not."
    if comparison.is_tuned:
        said += " A cross is not tested: it depends on a threshold that was chosen on these same rows."
    return said
