"""The findings that come from the search for slices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.findings.slices import Notable, faults, hardest, has_many_errors, main_weakness
from evalcore.analysis.slices import Slice
from evalcore.present.blind_spots import gain_sentence, leak_sentence, misfit_text
from evalcore.tables.conditions import Condition
from evalcore.util.messages import message
from evalcore.util.wording import counted, sentences

if TYPE_CHECKING:
    from evalcore.present.tasks.presenter import Presenter

CANNOT_TELL = message("Without the probability of each class, a fault cannot be told from hard cases.")


def leaks_and_faults(presenter: "Presenter") -> Iterator[Finding]:
    analysis = presenter.analysis
    if leaks := analysis.weak_slices().leaks:
        yield Finding("leak", leak_sentence(analysis.rows, leaks), "columns", leaks[0].column)
    notable = _faults(presenter)
    for weak in notable.shown:
        yield _fault(presenter, weak, is_last=weak is notable.shown[-1])
    if notable.withheld:
        sentence = counted(
            "The model does clearly worse in {count} group of {nouns}, which only the owner can see.",
            "The model does clearly worse in {count} groups of {nouns}, which only the owner can see.",
            notable.withheld,
            nouns=analysis.rows.words.nouns,
        )
        yield Finding("weak_slice", sentence, "slices")


def descriptions(presenter: "Presenter") -> Iterator[Finding]:
    """At most one finding that names no fault: the hardest cases, or else what a common confusion's rows share."""
    analysis = presenter.analysis
    hard = hardest(analysis.unrestricted.weak_slices(), analysis.weak_slices(), analysis.unrestricted.prices)
    at_fault = _faults(presenter)
    for weak in hard.shown:
        excuse = presenter.hard_cases_sentence(weak)
        if since := _since(presenter, weak):
            rise = message(
                "The model errs more than it did: since {day} it {fault}, against {before} before.",
                **_rise(presenter, weak, since),
            )
            yield Finding("hard_slice", sentences(rise, excuse), "time", since.column)
        else:
            yield Finding("hard_slice", sentences(_more_errors(presenter, weak), excuse), "slices")
    if hard.shown or hard.withheld or at_fault.shown or at_fault.withheld:
        return
    for cell in presenter.cells_to_explain():
        for weak in filter(has_many_errors, analysis.cell_slices(cell.rows).found):
            yield Finding("confusion", cell.sentence(weak, analysis.rows.words.nouns), "slices")
            return


def _faults(presenter: "Presenter") -> Notable:
    return faults(presenter.analysis.unrestricted.weak_slices(), presenter.analysis.weak_slices())


def _fault(presenter: "Presenter", weak: Slice, *, is_last: bool) -> Finding:
    spot, since = weak.blind_spot, _since(presenter, weak)
    if since is not None and has_many_errors(weak):
        sentence = message(
            "The model has got worse: since {day} it {fault}, against {before} before.", **_rise(presenter, weak, since)
        )
        if spot is not None:
            sentence = sentences(sentence, message("In that time, {misfit}.", misfit=misfit_text(presenter.rows, spot)))
        return Finding("drop_over_time", sentence, "time", since.column)
    if spot is not None:
        where = message("Where {group}, {misfit}.", group=weak.description, misfit=misfit_text(presenter.rows, spot))
        sentence = sentences(where, gain_sentence(spot))
    else:
        sentence = sentences(_more_errors(presenter, weak), CANNOT_TELL if is_last else "")
    return Finding("weak_slice", sentence, "slices")


def _since(presenter: "Presenter", weak: Slice) -> Condition | None:
    """Its one condition, if the slice is all the rows from some day on."""
    first, *others = weak.conditions
    return (
        first if not others and first.operator == ">=" and presenter.rows.table[first.column].kind == "date" else None
    )


def _rise(presenter: "Presenter", weak: Slice, since: Condition) -> dict[str, str]:
    """The values for a sentence on errors that have risen."""
    weakness = main_weakness(weak)
    before = presenter.rate_text(weakness, weakness.rate_elsewhere)
    return {"day": since.value, "fault": presenter.fault_text(weakness), "before": before}


def _more_errors(presenter: "Presenter", weak: Slice) -> str:
    weakness = main_weakness(weak)
    return message(
        "Where {group}, the model {fault}, against {elsewhere} elsewhere.",
        group=weak.description,
        fault=presenter.fault_text(weakness),
        elsewhere=presenter.rate_text(weakness, weakness.rate_elsewhere),
    )
