"""Is the new model better, and what did it break?"""

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import mean_and_spread, run_values
from evalcore.analysis.savings import blind_cost, row_by_row_sentence
from evalcore.present.blocks import Charts, Folded, Section, Sentence, TextRows, TextTable, chart
from evalcore.present.cards import difference_text, estimate_text, metric_label, p_text
from evalcore.present.figures.intervals import differences_figure
from evalcore.present.sections.experiment import rows_of_units, spread_text
from evalcore.present.sections.people import widening_sentences
from evalcore.present.sections.slices import slice_notices, worse_slice_blocks
from evalcore.present.tasks import presenter_of_baseline
from evalcore.util.messages import message, message_in
from evalcore.util.wording import COMMA, amount, counted, joined, mid_sentence, rounded, sentences, separated
from evalcore.view.choices import PART_NAMES

_FIGURES_WITHHELD = message(
    "The verdict is the one that the owner would get. The figures are not shown, because thresholds found for your own "
    "settings could give single rows away. The owner can share a link with these settings, or one with rows."
)
_NOTABLE_SKIPPED_SHARE = 0.01  # a few skipped rows deserve no warning
_MOST_OPEN_VERDICTS = 2  # besides the first; more are folded away
_FINDINGS = {1: message("better"), 0: "", -1: message("worse")}  # by the sign of a contest


def _bare_verdict(outcome: str, **names: str) -> str:
    return {
        "better": message("{model} is better than {baseline} by {metric}.", **names),
        "worse": message("{model} is worse than {baseline} by {metric}.", **names),
        "trade-off": message("{model} trades one kind of error for the other against {baseline}.", **names),
        "unclear": message("No clear difference between {model} and {baseline} by {metric}.", **names),
        "untested": message("No verdict on {model} against {baseline}: {metric} cannot be tested here.", **names),
    }[outcome]


def _bare_verdicts(comparison: ModelComparison) -> Section:
    metric = mid_sentence(comparison.deciding_metric.label)
    first, *others = (
        _bare_verdict(verdict.outcome, model=verdict.model, baseline=comparison.baseline, metric=metric)
        for verdict in comparison.verdicts
    )
    return [Sentence(first, "answer"), Sentence(separated("\n", others)), Sentence(_FIGURES_WITHHELD, "soft")]


def verdicts(comparison: ModelComparison) -> Section:
    if not comparison.shows_figures:
        return _bare_verdicts(comparison)
    first, *others = (verdict.sentence for verdict in comparison.verdicts)
    other_verdicts = Sentence(separated("\n", others))
    section: Section = [Sentence(first, "answer")]
    if len(others) > _MOST_OPEN_VERDICTS:
        section.append(Folded("verdicts", message("The other verdicts"), lambda: [other_verdicts]))
    else:
        section.append(other_verdicts)
    return [
        *section,
        Sentence(separated("\n", _cautions(comparison)), "warning"),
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
                message(
                    "{guess} would cost {cost}, which is less than any of these models ({least} at best).",
                    guess=guess.title,
                    cost=rows.words.cost(guess.value),
                    least=rows.words.cost(least),
                )
            )
        cheapest = min(comparison.costs, key=comparison.costs.__getitem__)
        if sentence := row_by_row_sentence(comparison.analyses[cheapest]):
            cautions.insert(0, message("For {model}: {sentence}", model=cheapest, sentence=sentence))
    for name in comparison.challengers:
        skipped = comparison.skipped(name)
        if skipped > _NOTABLE_SKIPPED_SHARE * rows.size:
            size = rows.words.count(skipped)
            cautions.append(
                message(
                    "{model} skipped {rows} that {baseline} scored. They may be the hard ones.",
                    model=name,
                    rows=size,
                    baseline=comparison.baseline,
                )
            )
    if ruled := [name for name, analysis in comparison.analyses.items() if analysis.applied_rule is not None]:
        cautions.insert(
            0, message("Only {model} is under a decision rule, which may decide this verdict.", model=ruled[0])
        )
    if at_default := comparison.left_at_default:
        caution = counted(
            "Only some thresholds were chosen: {models} is still at the default, which may decide this verdict.",
            "Only some thresholds were chosen: {models} are still at the default, which may decide this verdict.",
            len(at_default),
            models=joined(at_default),
        )
        advice = message("To judge the models alone, compare them at the same recall or at the least cost.")
        cautions.append(sentences(caution, advice))
    return cautions


def _threshold_text(comparison: ModelComparison, name: str) -> str:
    if (threshold := comparison.threshold(name)) is not None:
        return rounded(threshold)
    return message("as in the file") if comparison.analyses[name].applied_rule is None else message("by the rule")


def ranked_table(comparison: ModelComparison) -> Section:
    if not comparison.ranking:
        return []
    metric = comparison.ranking_metric
    header = [
        message_in("ranking", "Place"),
        message("Model"),
        metric_label(comparison.base, metric),
        message_in("how many", "Rows"),
    ]
    lines = [header] + [
        [str(place), name, estimate_text(metric, analysis.metric(metric.key)), amount(analysis.rows.size)]
        for place, (name, analysis) in enumerate(comparison.ranking.items(), start=1)
    ]
    note = message(
        "{models} of them are compared below. The tests allow for all having been tried.",
        models=len(comparison.analyses),
    )
    return [
        Sentence(message("All {total} models", total=len(lines) - 1), "heading"),
        TextTable(message("The models, best first"), lines),
        Sentence(note, "soft"),
    ]


def differences(comparison: ModelComparison) -> Section:
    keys, every_key = compared_keys(comparison), list(comparison.catalogue)
    presenter = presenter_of_baseline(comparison)

    def every_metric() -> Section:
        tables = [
            TextTable(message("Differences"), difference_table(comparison, name, every_key))
            for name in comparison.challengers
        ]
        return [
            *tables,
            TextTable(
                message("Every metric for each model"),
                list(map(list, zip(*model_table(comparison, every_key), strict=True))),
            ),
        ]

    return [
        TextTable(message("The models' metrics"), model_table(comparison, keys)),
        *_spread_over_runs(comparison),
        Sentence(message("Differences from the baseline"), "heading"),
        chart(
            message("Paired differences"),
            lambda: differences_figure(comparison, keys, presenter.has_units),
            differences_note(comparison),
        ),
        Folded("all_differences", message("Every metric, with its test"), every_metric),
        Charts(lambda: presenter.compared_curves(comparison)),
    ]


def _spread_over_runs(comparison: ModelComparison) -> Section:
    if comparison.footing.kind != "own":
        return []
    metric = comparison.deciding_metric
    tables: Section = []
    for column in comparison.base.run_columns:
        lines = [
            [
                message("Model"),
                message("Mean {metric}", metric=mid_sentence(metric.label)),
                message("Standard deviation"),
                message("For each {column}", column=column),
            ]
        ]
        for name, analysis in comparison.analyses.items():
            values = run_values(analysis, column, metric.key)
            mean, spread = mean_and_spread(values)
            each = separated(COMMA, map(metric.text, values))
            lines.append([name, metric.text(mean), spread_text(metric, spread), each])
        tables.append(TextTable(message("Each model for each {column}", column=column), lines))
    return tables


def worse_slices_section(comparison: ModelComparison, name: str) -> Section:
    worse, baseline = comparison.worse_slices(name), comparison.baseline
    if worse.found:
        return [
            Sentence(message("Where {model} is worse than {baseline}", model=name, baseline=baseline), "strong"),
            *worse_slice_blocks(worse, comparison.analyses[baseline], name),
        ]
    if worse.withheld:
        withheld = counted(
            "{model} is worse than {baseline} in {count} slice that only the owner sees.",
            "{model} is worse than {baseline} in {count} slices that only the owner sees.",
            worse.withheld,
            model=name,
            baseline=baseline,
        )
        return [Sentence(withheld)]
    if not worse.searched:
        return slice_notices(worse)
    text = message(
        "No slice stands out in which {model} is clearly worse than {baseline}.", model=name, baseline=baseline
    )
    return [Sentence(text), *slice_notices(worse)]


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
    marked = message("{model} (baseline)", model=comparison.baseline)
    columns = {message("Model"): [marked if name == comparison.baseline else name for name in summaries]}
    if any(comparison.threshold(name) is not None for name in summaries):
        columns[message("Threshold")] = [_threshold_text(comparison, name) for name in summaries]
    if comparison.costs:
        columns[message("Total cost")] = list(map(baseline.rows.words.cost, comparison.costs.values()))
    for key in keys:
        metric = comparison.catalogue[key]
        columns[metric_label(baseline, metric)] = [
            estimate_text(metric, comparison.estimate(name, key)) for name in summaries
        ]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def difference_table(comparison: ModelComparison, name: str, keys: list[str]) -> TextRows:
    lines = [
        [
            message("Metric"),
            separated(" − ", [name, comparison.baseline]),
            message_in("statistics", "Test"),
            message_in("of a test", "Finding"),
        ]
    ]
    for key in keys:
        contest = comparison.contest(name, key)
        metric, difference = contest.metric, contest.difference
        lines.append([metric.label, difference_text(metric, difference), p_text(difference), _FINDINGS[contest.sign]])
    return lines


def shared_rows_sentence(comparison: ModelComparison) -> str:
    if not comparison.is_paired:
        sizes = [
            message("{rows} for {model}", rows=rows.words.count(rows.size), model=name)
            for name, rows in comparison.shared_rows.items()
        ]
        return message(
            "These are different rows: {sizes}. The test is therefore unpaired, and a difference may lie in the rows "
            "as well as in the models.",
            sizes=joined(sizes),
        )
    rows, base = comparison.rows, comparison.base
    size = rows.words.count(rows.size, PART_NAMES[base.part] if base.part else "")
    if base.dataset.unit and rows.units is not None:
        size = rows_of_units(size, base.dataset.count_of_units(rows.unit_count))
    if comparison.left_out:
        text = message(
            "Compared on the {rows} that all models share, leaving out {left_out} that some model lacks.",
            rows=size,
            left_out=amount(comparison.left_out),
        )
    else:
        text = message("Compared on the {rows} that all models share.", rows=size)
    parts = [text]
    if alike := comparison.footing.searched_alike:
        parts.append(
            message(
                "To be fair to {models}, a threshold was searched there too, for the same objective.",
                models=joined(alike),
            )
        )
    if comparison.is_cross_fitted:
        parts.append(
            message(
                "A searched threshold is cross-fitted: each fifth of the rows is scored at what the other four choose."
            )
        )
    return sentences(*parts)


def differences_note(comparison: ModelComparison) -> str:
    if comparison.is_paired:
        notes = [message("Bars are paired 95% intervals, and a filled point is a clear difference.")]
    else:
        notes = [message("Bars are 95% intervals, and a filled point is a clear difference.")]
    metrics = [comparison.catalogue[key] for key in compared_keys(comparison)]
    if losses := [mid_sentence(metric.label) for metric in metrics if metric.better == "lower"]:
        notes.append(message("For {metrics}, left is better.", metrics=joined(losses)))
    if len(comparison.challengers) > 1:
        notes.append(message("The tests allow for the number of models; the bars do not."))
    if comparison.is_tuned:
        notes.append(message("A cross is not tested: it depends on a threshold that was chosen on these same rows."))
    return sentences(*notes)
