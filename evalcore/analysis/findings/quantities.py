"""The checks on a regression or a forecast."""

from collections.abc import Iterator

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.analysis.remarks import heavy_tail_notice
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.regression import Regression
from evalcore.util.messages import message
from evalcore.util.wording import number, percent

# The true values outside a band, as a multiple of those that it allows for.
_TOO_NARROW, _TOO_WIDE = 1.25, 0.5
_NOT_MUCH_BETTER = 0.9  # the low end of the relative MAE


def no_better_than_the_mean(analysis: Analysis[Regression]) -> Iterator[Finding]:
    r2 = analysis.metric("r2").value
    if r2 is not None and r2 <= 0 and analysis.rows.predicts_mean:
        sentence = message(
            "By squared error, the model is no better than always guessing the mean (R² is {r2}).", r2=number(r2)
        )
        yield Finding("no_skill", sentence)


def no_better_than_naive(analysis: Analysis[Forecast]) -> Iterator[Finding]:
    """Without a cut-off, the forecast may have been made before the naive one could be, so nothing is claimed."""
    rows = analysis.rows
    if rows.steps is None or rows.is_sparse:
        yield from no_better_than_the_mean(analysis)
    elif rows.was_baseline_known:
        relative = analysis.metric("relative_mae")
        if (relative.value or 0) >= 1 and (relative.low or 0) >= _NOT_MUCH_BETTER:
            sentence = message(
                "The model is no better than guessing {guess}: its error is {ratio} times as large.",
                guess=rows.naive_name,
                ratio=number(relative.value),
            )
            yield Finding("no_skill", sentence)


def wrong_band(analysis: Analysis[Forecast]) -> Iterator[Finding]:
    if (level := analysis.rows.band_level) is None:
        return
    coverage = analysis.metric("coverage")
    if coverage.value is None or coverage.interval is None or coverage.interval[0] <= level <= coverage.interval[1]:
        return
    missed, allowed = 1 - coverage.value, 1 - level
    if missed >= _TOO_NARROW * allowed or missed + analysis.rows.share_on_band_ends <= _TOO_WIDE * allowed:
        values = {"level": f"{100 * level:g}%", "coverage": percent(coverage.value)}
        if missed > allowed and (one_sided := _missed_on_one_side(analysis.rows, values)):
            sentence = one_sided
        elif missed > allowed:
            sentence = message("The {level} band is too narrow: it holds {coverage} of the true values.", **values)
        else:
            sentence = message(
                "The {level} band is wider than it need be: it holds {coverage} of the true values.", **values
            )
        yield Finding("wrong_band", sentence, "band")


def _missed_on_one_side(rows: Forecast, values: dict[str, str]) -> str:
    """A band that only one end lets down may be wide enough, and in the wrong place."""
    low, high = rows.band
    below, above = rows.mean(rows.truth < low), rows.mean(rows.truth > high)
    if below > min(rows.quantiles) and above > 1 - max(rows.quantiles):
        return ""
    return message(
        "The {level} band holds only {coverage} of the true values, and fails on one side: {below} lie below it, and "
        "{above} above.",
        below=percent(below),
        above=percent(above),
        **values,
    )


def heavy_tail(analysis: Analysis[Regression]) -> Iterator[Finding]:
    if notice := heavy_tail_notice(analysis.rows):
        yield Finding("heavy_tail", notice.text, "mistakes")
