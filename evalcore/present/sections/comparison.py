"""Is the new model better, and what did it break?"""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import mean_and_spread, run_values
from evalcore.analysis.savings import blind_cost, row_by_row_sentence
from evalcore.present.blocks import Charts, Folded, Section, Sentence, TextRows, TextTable, chart
from evalcore.present.cards import difference_text, estimate_text, metric_label, p_text
from evalcore.present.figures.intervals import differences_figure
from evalcore.present.sections.people import widening_sentences
from evalcore.present.sections.slices import slice_notices, worse_slice_blocks
from evalcore.present.tasks import presenter_of_baseline
from evalcore.util.wording import NOTHING, amount, joined, mid_sentence, plural, rounded
from evalcore.view.choices import PART_NAMES

_OUTCOMES = {
    "better": "{model} is better than {baseline} by {metric}.",
    "worse": "{model} is worse than {baseline} by {metric}.",
    "trade-off": "{model} trades one kind of error for the other against {baseline}.",
    "unclear": "No clear difference between {model} and {baseline} by {metric}.",
    "untested": "No verdict on {model} against {baseline}: {metric} cannot be tested here.",
}
_FIGURES_WITHHELD = (
    "The verdict is the one that the owner would get. The figures are not shown, because thresholds found for your own "
    "settings could give single rows away. The owner can share a link with these settings, or one with rows."
)
_NOTABLE_SKIPPED_SHARE = 0.01  # a few skipped rows deserve no warning
_MOST_OPEN_VERDICTS = 2  # besides the first; more are folded away
_FINDINGS = {1: "better", 0: "", -1: "worse"}  # by the sign of a contest


def _bare_verdicts(comparison: ModelComparison) -> Section:
    metric = mid_sentence(comparison.deciding_metric.label)
    first, *others = (
        _OUTCOMES[verdict.outcome].format(model=verdict.model, baseline=comparison.baseline, metric=metric)
        for verdict in comparison.verdicts
    )
    return [Sentence(first, "answer"), Sentence("\n".join(others)), Sentence(_FIGURES_WITHHELD, "soft")]


def verdicts(comparison: ModelComparison) -> Section:
    if not comparison.shows_figures:
        return _bare_verdicts(comparison)
    first, *others = (verdict.sentence for verdict in comparison.verdicts)
    other_verdicts = Sentence("\n".join(others))
    section: Section = [Sentence(first, "answer")]
    if len(others) > _MOST_OPEN_VERDICTS:
        section.append(Folded("verdicts", "The other verdicts", lambda: [other_verdicts]))
    else:
        section.append(other_verdicts)
    return [
        *section,
        Sentence("\n".join(_cautions(comparison)), "warning"),
        *widening_sentences(comparison),
        Sentence(shared_rows_sentence(comparison), "soft"),
        *ranked_table(comparison),
    ]


def _cautions(comparison: ModelComparison) -> list[str]:
    rows, cautions = comparison.rows, []
    if comparison.costs and not comparison.left_out:
        guess, least = blind_cost(comparison.analyses[comparison.baseline]), min(comparison.costs.values())
        if guess is not None and guess.value is not None and guess.value < least:
            cautions.append(
                f"{guess.title} would cost {rows.words.cost(guess.value)}, which is less than any of these models "
                f"({rows.words.cost(least)} at best)."
            )
        cheapest = min(comparison.costs, key=comparison.costs.__getitem__)
        if sentence := row_by_row_sentence(comparison.analyses[cheapest]):
            cautions.insert(0, f"For {cheapest}: {sentence}")
    for name in comparison.challengers:
        skipped = comparison.skipped(name)
        if skipped > _NOTABLE_SKIPPED_SHARE * rows.size:
            size = rows.words.count(skipped)
            cautions.append(f"{name} skipped {size} that {comparison.baseline} scored. They may be the hard ones.")
    if ruled := [name for name, analysis in comparison.analyses.items() if analysis.applied_rule is not None]:
        cautions.insert(0, f"Only {ruled[0]} is under a decision rule, which may decide this verdict.")
    if at_default := comparison.left_at_default:
        verb = "is" if len(at_default) == 1 else "are"
        cautions.append(
            f"Only some thresholds were chosen: {joined(at_default)} {verb} still at the default, which may decide "
            "this verdict. To judge the models alone, compare them at the same recall or at the least cost."
        )
    return cautions


def _threshold_text(comparison: ModelComparison, name: str) -> str:
    if (threshold := comparison.threshold(name)) is not None:
        return rounded(threshold)
    return "as in the file" if comparison.analyses[name].applied_rule is None else "by the rule"


def ranked_table(comparison: ModelComparison) -> Section:
    if not comparison.ranking:
        return []
    metric = comparison.ranking_metric
    lines = [["Place", "Model", metric_label(comparison.base, metric), "Rows"]] + [
        [str(place), name, estimate_text(metric, analysis.metric(metric.key)), amount(analysis.rows.size)]
        for place, (name, analysis) in enumerate(comparison.ranking.items(), start=1)
    ]
    note = f"{len(comparison.analyses)} of them are compared below. The tests allow for all having been tried."
    return [
        Sentence(f"All {len(lines) - 1} models", "heading"),
        TextTable("The models, best first", lines),
        Sentence(note, "soft"),
    ]


def differences(comparison: ModelComparison) -> Section:
    keys, every_key = compared_keys(comparison), list(comparison.catalogue)
    presenter = presenter_of_baseline(comparison)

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
        *_spread_over_runs(comparison),
        Sentence("Differences from the baseline", "heading"),
        chart(
            "Paired differences",
            lambda: differences_figure(comparison, keys, presenter.has_units),
            differences_note(comparison),
        ),
        Folded("all_differences", "Every metric, with its test", every_metric),
        Charts(lambda: presenter.compared_curves(comparison)),
    ]


def _spread_over_runs(comparison: ModelComparison) -> Section:
    if comparison.footing.kind != "own":
        return []
    metric = comparison.deciding_metric
    tables: Section = []
    for column in comparison.base.run_columns:
        lines = [["Model", f"Mean {mid_sentence(metric.label)}", "Standard deviation", f"For each {column}"]]
        for name, analysis in comparison.analyses.items():
            values = run_values(analysis, column, metric.key)
            mean, spread = mean_and_spread(values)
            deviation = NOTHING if spread is None else metric.change_text(spread).lstrip("+")
            lines.append([name, metric.text(mean), deviation, ", ".join(map(metric.text, values))])
        tables.append(TextTable(f"Each model for each {column}", lines))
    return tables


def worse_slices_section(comparison: ModelComparison, name: str) -> Section:
    worse, baseline = comparison.worse_slices(name), comparison.baseline
    if worse.found:
        return [
            Sentence(f"Where {name} is worse than {baseline}", "strong"),
            *worse_slice_blocks(worse, comparison.analyses[baseline], name),
        ]
    if worse.withheld:
        return [
            Sentence(f"{name} is worse than {baseline} in {plural(worse.withheld, 'slice')} that only the owner sees.")
        ]
    if not worse.searched:
        return slice_notices(worse)
    return [Sentence(f"No slice stands out in which {name} is clearly worse than {baseline}."), *slice_notices(worse)]


def changes(comparison: ModelComparison) -> Section:
    if not comparison.is_paired:
        return []
    presenter = presenter_of_baseline(comparison)
    return [Sentence(presenter.changes_sentence(comparison, name)) for name in comparison.challengers]


def compared_keys(comparison: ModelComparison) -> list[str]:
    leading = comparison.analyses[comparison.baseline].leading_metrics
    return [key for key in dict.fromkeys([comparison.deciding_metric.key, *leading]) if key in comparison.catalogue]


def model_table(comparison: ModelComparison, keys: list[str]) -> TextRows:
    baseline, summaries = comparison.analyses[comparison.baseline], comparison.summaries
    columns = {"Model": [f"{name} (baseline)" if name == comparison.baseline else name for name in summaries]}
    if any(comparison.threshold(name) is not None for name in summaries):
        columns["Threshold"] = [_threshold_text(comparison, name) for name in summaries]
    if comparison.costs:
        columns["Total cost"] = list(map(baseline.rows.words.cost, comparison.costs.values()))
    for key in keys:
        metric = comparison.catalogue[key]
        columns[metric_label(baseline, metric)] = [
            estimate_text(metric, comparison.estimate(name, key)) for name in summaries
        ]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def difference_table(comparison: ModelComparison, name: str, keys: list[str]) -> TextRows:
    lines = [["Metric", f"{name} − {comparison.baseline}", "Test", "Finding"]]
    for key in keys:
        contest = comparison.contest(name, key)
        metric, difference = contest.metric, contest.difference
        lines.append([metric.label, difference_text(metric, difference), p_text(difference), _FINDINGS[contest.sign]])
    return lines


def shared_rows_sentence(comparison: ModelComparison) -> str:
    if not comparison.is_paired:
        sizes = joined([f"{rows.words.count(rows.size)} for {name}" for name, rows in comparison.shared_rows.items()])
        return (
            f"These are different rows: {sizes}. The test is therefore unpaired, and a difference may lie in the rows "
            "as well as in the models."
        )
    left_out = f", leaving out {amount(comparison.left_out)} that some model lacks" if comparison.left_out else ""
    rows, base = comparison.rows, comparison.base
    size = rows.words.count(rows.size, PART_NAMES[base.part] if base.part else "")
    units = ""
    if base.dataset.unit and rows.units is not None:
        units = f" of {base.dataset.unit_words.count(rows.unit_count)}"
    text = f"Compared on the {size}{units} that all models share{left_out}."
    if alike := comparison.footing.searched_alike:
        text += f" To be fair to {joined(alike)}, a threshold was searched there too, for the same objective."
    if comparison.is_cross_fitted:
        text += " A searched threshold is cross-fitted: each fifth of the rows is scored at what the other four choose."
    return text


def differences_note(comparison: ModelComparison) -> str:
    intervals = "paired 95% intervals" if comparison.is_paired else "95% intervals"
    note = f"Bars are {intervals}, and a filled point is a clear difference."
    metrics = [comparison.catalogue[key] for key in compared_keys(comparison)]
    if losses := [mid_sentence(metric.label) for metric in metrics if metric.better == "lower"]:
        note += f" For {joined(losses)}, left is better."
    if len(comparison.challengers) > 1:
        note += " The tests allow for the number of models; the bars do not."
    if comparison.is_tuned:
        note += " A cross is not tested: it depends on a threshold that was chosen on these same rows."
    return note
