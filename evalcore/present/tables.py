"""Tables as rows of text, for the terminal, the report and the pages."""

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.confusion import top_confusions
from evalcore.analysis.evaluation import Evaluation
from evalcore.metrics.estimate import Difference, Estimate
from evalcore.metrics.metric import Metric
from evalcore.present.cards import estimate_text, leading_keys, metric_label
from evalcore.wording import NOTHING, amount, exact, percent, plural

Rows = list[list[str]]  # the first is the header


def class_estimates(evaluation: Evaluation, code: int) -> list[tuple[Metric, Estimate]]:
    return [(metric, metric.estimate(evaluation.summary, code=code)) for metric in evaluation.class_catalogue.values()]


def class_table(evaluation: Evaluation, codes: list[int]) -> Rows:
    sizes = evaluation.summary.row_counts.actual
    kind = "Label" if evaluation.task == "multilabel" else "Class"
    return [[kind, "Rows", *(metric.label for metric in evaluation.class_catalogue.values())]] + [
        [
            evaluation.rows.classes[code],
            amount(sizes[code]),
            *(estimate_text(*pair) for pair in class_estimates(evaluation, code)),
        ]
        for code in codes
    ]


def confusion_ranking(evaluation: Evaluation, most: int) -> Rows:
    classes, actual = evaluation.rows.classes, evaluation.summary.counts.actual
    return [["True class", "Taken for", "Rows", "Share of the true class"]] + [
        [classes[truth], classes[predicted], amount(count), percent(count / actual[truth])]
        for truth, predicted, count in top_confusions(evaluation.summary, most)
    ]


def label_counts(evaluation: Evaluation, codes: list[int]) -> Rows:
    c, thresholds = evaluation.summary.counts, evaluation.summary.thresholds
    table = [["Label", "Found (TP)", "Missed (FN)", "Extra (FP)", "Absent (TN)", *["Threshold"] * bool(thresholds)]]
    for code in codes:
        threshold = [exact(thresholds[code]) if code in thresholds else "as in the file"] * bool(thresholds)
        table.append(
            [evaluation.rows.classes[code], *(amount(cell[code]) for cell in (c.tp, c.fn, c.fp, c.tn)), *threshold]
        )
    return table


def group_table(evaluation: Evaluation, column: str, keys: list[str]) -> Rows:
    metrics = [evaluation.catalogue[key] for key in keys]
    table = [[column, "Rows", *(metric.label for metric in metrics), "Note"]]
    for row in zip(*(evaluation.group_estimates(column, key) for key in keys), strict=True):
        group, estimates = row[0][0], [estimate for _, estimate in row]
        is_tiny = any(map(group.is_too_small, estimates))
        note = next((e.reason for e in estimates if e.reason), "too small to judge" if is_tiny else "")
        table.append([group.title, amount(group.rows.size), *map(estimate_text, metrics, estimates), note])
    return table


def compared_keys(comparison: Comparison) -> list[str]:
    leading = leading_keys(comparison.evaluations[comparison.baseline])
    return [key for key in dict.fromkeys([comparison.deciding_metric.key, *leading]) if key in comparison.catalogue]


def model_table(comparison: Comparison, keys: list[str]) -> Rows:
    first, summaries = comparison.evaluations[comparison.baseline], comparison.summaries
    columns = {"Model": [f"{name} (baseline)" if name == comparison.baseline else name for name in summaries]}
    if comparison.costs:
        columns["Total cost"] = list(map(amount, comparison.costs.values()))
    for key in keys:
        metric = comparison.catalogue[key]
        columns[metric_label(first, metric)] = [
            estimate_text(metric, comparison.estimate(name, key)) for name in summaries
        ]
    if comparison.rows.task == "binary" and any(summary.thresholds for summary in summaries.values()):
        columns["Threshold"] = [
            exact(s.thresholds[1]) if s.thresholds else "as in the file" for s in summaries.values()
        ]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def class_by_model(comparison: Comparison, key: str) -> Rows:
    metric, summaries = comparison.catalogue[key], comparison.summaries
    return [["Label" if comparison.rows.task == "multilabel" else "Class", *summaries]] + [
        [label, *(estimate_text(metric, metric.estimate(summary, code=code)) for summary in summaries.values())]
        for code, label in enumerate(comparison.rows.classes)
    ]


def difference_text(metric: Metric, found: Difference) -> str:
    if found.value is None:
        return NOTHING
    ends = [metric.change_text(end, unit=False) for end in (found.low, found.high) if end is not None]
    return metric.change_text(found.value) + (f" ({' to '.join(ends)})" if ends else "")


def p_text(found: Difference) -> str:
    if found.p_adjusted is None:
        return "not tested"
    return "p < 0.001" if found.p_adjusted < 0.001 else f"p = {found.p_adjusted:.2g}"


def difference_table(comparison: Comparison, name: str, keys: list[str]) -> Rows:
    contests = [comparison.contest(name, key) for key in keys]
    return [["Metric", f"{name} − {comparison.baseline}", "Test", "Finding"]] + [
        [c.metric.label, difference_text(c.metric, c.difference), p_text(c.difference), ("", "better", "worse")[c.sign]]
        for c in contests
    ]


def changes_sentence(comparison: Comparison, name: str) -> str:
    pairing = comparison.pairing(name)
    fixed, broke = (amount(comparison.rows.size_of(which)) for which in (pairing.fixed, pairing.broke))
    if comparison.rows.task == "regression":
        return f"{name} is closer than {comparison.baseline} on {fixed} rows, and further off on {broke}."
    return f"{name} fixes {fixed} of {comparison.baseline}'s wrong rows, and breaks {broke} of its right ones."


def shared_rows_sentence(comparison: Comparison) -> str:
    left_out = f", leaving out {amount(comparison.left_out)} that some model lacks" if comparison.left_out else ""
    return f"Compared on the {plural(comparison.rows.size, 'row')} that all models share{left_out}."


def differences_note(comparison: Comparison) -> str:
    said = "Bars are paired 95% intervals, and a filled point is a clear difference."
    if len(comparison.challengers) > 1:
        said += " The tests allow for the number of models; the bars do not."
    if comparison.is_tuned:
        said += " A cross is not tested: it depends on a threshold that was chosen on these same rows."
    return said
