"""A new run: read as the project remembers, saved once however often it is sent, and gated."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, TypedDict

from evalcore.analysis.applicability import refuse
from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.model import Analysis
from evalcore.data.roles import Roles
from evalcore.errors import InputError
from evalcore.metrics.catalogue import find_metric
from evalcore.options import PUSHING
from evalcore.present.findings import notices
from evalcore.present.sections.history import change_in_words, run_markdown
from evalcore.present.view_changes import view_changes
from evalcore.reading.formats.source import Source
from evalcore.reading.late_labels import lines_before
from evalcore.util.messages import message
from evalcore.util.wording import quoted
from evalcore.view.view import OBJECTIVE_SETTINGS, SETTING_OF_OPTION, View
from evalcore.workspace.access import Access, Link, Visitor
from evalcore.workspace.draft import Draft
from evalcore.workspace.ingest import given_options
from evalcore.workspace.projects import links
from evalcore.workspace.projects.dates import hints_at_a_date, moment_in, moment_of
from evalcore.workspace.projects.fit import as_misfit, check_fit
from evalcore.workspace.projects.gating import Gate
from evalcore.workspace.projects.history import analysis_of, timeline
from evalcore.workspace.projects.registry import (
    NewRun,
    OvertakenError,
    Project,
    Projects,
    RepeatedRunError,
    checked_name,
    enter_run,
)
from evalcore.workspace.projects.wire import FRAME
from evalcore.workspace.store import Store
from evalcore.workspace.upload import Upload

_PUSH_OPTIONS = {option.name for option in PUSHING}
_MOST_TAGS = 20
_LONGEST_STEM = 190  # leaves room in a run's title for a number such as (2)


class Pushed(TypedDict):
    url: str
    link: str | None
    run: str
    change: str | None
    sentence: str
    notices: list[str]
    failures: list[str]
    markdown: str


@dataclass(frozen=True)
class _Entered:
    id: str
    analysis: Analysis
    failures: list[str]
    remarks: list[str]
    has_new_view: bool


def push(
    store: Store,
    visitor: Visitor,
    sources: list[Source],
    options: Mapping[str, Any],
    address: str,
    *,
    are_trusted: bool = False,
) -> Pushed:
    """The sources are in the order of `Draft.save_with`. `address` is the app's."""
    options, projects = given_options(options), Projects(store)
    if "project" not in options or not sources:
        raise InputError("A push needs a file, and the name of a project.", project=())
    if not any(condition.strip().startswith("not-worse") for condition in options.get("require", ())):
        refuse(options, ["margin"], "it belongs to --require not-worse")
    run, draft = _new_run(sources, options), Draft("", sources, are_trusted=are_trusted)
    entered = _enter(store, visitor, draft, run, options)
    id, analysis, failures = entered.id, entered.analysis, entered.failures
    project = projects.of_run(visitor, id)
    if project is None:
        raise InputError(message("The run was deleted while it was being added. Push it again."))
    remarks = [*entered.remarks, *_date_remarks(run, _stem(sources, options))]
    if "require" in options:
        with store.database.writing() as db:
            db.execute("UPDATE runs SET failed_gate = ? WHERE evaluation = ?", (bool(failures), id))
    history, link = timeline(store, project), None
    links.refresh(store, project)
    if options.get("link"):
        link = f"{address}/brief?link={_link_of(store, visitor, project).token}"
    if options.get("link") or entered.has_new_view:
        remarks += links.remarks_on_rows(store, project, project.view)
    remarks += links.withheld(store, project)
    place = next(place for place, saved in enumerate(history.runs) if saved.id == id)
    metric, url = history.metric(history.runs[place].record["key"]), f"{address}/overview?e={id}"
    return Pushed(
        url=url,
        link=link,
        run=history.runs[place].name,
        change=outcomes(history, metric.key)[place],
        sentence=change_in_words(history, metric, place),
        notices=[analysis.dataset.reading, *map(str, notices(analysis)), *remarks],
        failures=failures,
        markdown=run_markdown(history, place, analysis.leading_metrics, failures, entered.remarks, link or url),
    )


def _enter(store: Store, visitor: Visitor, draft: Draft, run: NewRun, options: Mapping[str, Any]) -> _Entered:
    """Reads, gates and saves the run, and gives the project the settings that came with it."""
    projects, name = Projects(store), checked_name(options["project"])
    project = projects.find(visitor, name)
    last = projects.last_added(project)
    reading = {option: value for option, value in options.items() if option not in _PUSH_OPTIONS}
    uploads, analysis = _read(store, project, last, draft, reading)
    if "verdict_metric" in options:
        analysis = analysis.changed(verdict_metric=find_metric(options["verdict_metric"], analysis.catalogue).key)
    view = analysis.view.for_any_run(analysis.original.name)
    if project is not None:
        run = _superseding(store, project, analysis, run)
    # Gated before it is saved, so that a requirement that cannot be read leaves nothing behind.
    opened = Access("", run.name or "This run", analysis.dataset)
    failures, remarks = Gate(store, project, opened, view, run, options).check()
    as_run = partial(enter_run, visitor=visitor, name=name, view=view, run=run, fits=last)
    try:
        owner = project.keeper if project else visitor
        id = store.save(owner, "", draft.with_album(uploads), analysis.dataset, as_run)
    except OvertakenError:
        return _enter(store, visitor, draft, run, options)
    except RepeatedRunError as repeated:
        id = repeated.id
        remarks.append("This run had been pushed before, so no second one was made.")
    if run.replaces is not None:
        remarks.append(
            f"This is {run.name} with more labels, so it takes that run's place, with its reviews. The earlier upload "
            "stays in the Library."
        )
    if project is None:
        remarks.insert(0, f"The project {quoted(name)} is new, and this is its first run.")
        return _Entered(id, analysis, failures, remarks, has_new_view=False)
    if project.name.casefold() != name.casefold():
        remarks.insert(0, f"The project {quoted(name)} is now called {quoted(project.name)}.")
    if changes := view_changes(project.view, view):
        projects.set_view(visitor, project.id, view)
        remarks.append(" ".join(["The project now has these settings for all its runs.", *changes]))
    return _Entered(id, analysis, failures, remarks, has_new_view=bool(changes))


def _link_of(store: Store, visitor: Visitor, project: Project) -> Link:
    """A live link, or else a new one. None is made beside a live one, which may have fewer columns or a sign-in."""
    if live := links.live_links(store, project):
        return next((link for link in live if links.has_rows_of(link, project.view)), live[0])
    return links.share(store, visitor, project.id, Link(project.name, View()))


def _date_remarks(run: NewRun, stem: str) -> list[str]:
    if run.moment is not None or not hints_at_a_date(stem):
        return []
    return [
        f"No certain date is in the name {quoted(stem)}, so the run is dated now, after those pushed before it. "
        "To place it elsewhere, give its date."
    ]


def tags_of(texts: Sequence[str]) -> dict[str, str]:
    if len(texts) > _MOST_TAGS:
        raise InputError(message("A run can have {most} tags.", most=_MOST_TAGS))
    return {name: value for name, _, value in (checked_name(text).partition("=") for text in texts)}


def _stem(sources: list[Source], options: Mapping[str, Any]) -> str:
    """The name of the first file of predictions, without extensions such as .csv.gz."""
    predictions = sources[1] if options.get("truth_file") else sources[0]
    return re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", predictions.name)[:_LONGEST_STEM]


def _new_run(sources: list[Source], options: Mapping[str, Any]) -> NewRun:
    fingerprint = hashlib.sha256(json.dumps([options.get(name) for name in ("run", "date", "tag")]).encode())
    fingerprint.update(
        repr(sorted((name, value) for name, value in options.items() if name not in _PUSH_OPTIONS)).encode()
    )
    for source in sources:
        source.check_size()
        fingerprint.update(source.name.encode(errors="replace"))
        for block in source.blocks():
            fingerprint.update(block)
    stem = _stem(sources, options)
    moment = moment_of(options["date"]) if "date" in options else moment_in(stem)
    name = options.get("run") or ("" if stem == FRAME else stem)
    return NewRun(name, moment, tags_of(options.get("tag", ())), fingerprint.hexdigest())


def _read(
    store: Store, project: Project | None, last: sqlite3.Row | None, draft: Draft, options: dict[str, Any]
) -> tuple[list[Upload], Analysis]:
    """Reads the files as the project's `last` run was read. An option overrules what the project remembers."""
    if project is None:
        return draft.read_with(options)
    last_roles = None
    if last is not None:
        saved = [upload for upload in store.uploads(project.keeper, last["id"]) if not upload.is_album]
        if len(saved) == len(draft.sources):
            last_roles = Roles.from_dict(json.loads(last["roles"]))
            if _extension(saved[0].source) == _extension(draft.sources[0]):
                options = given_options(asdict(saved[0].options)) | options
    with as_misfit(project.name):
        uploads, analysis = draft.read_with(options, last_roles)
        stated = {setting for option, setting in SETTING_OF_OPTION.items() if option in options}
        if "positive" in options:  # it is a role of the files too, and so no option of the view's
            stated.add("positive")
        if "costs" in options:  # a binary task's matrix comes to these
            stated |= {"cost_fp", "cost_fn"}
        if "rule" in options:  # it brings its objective, and takes the place of a threshold
            stated |= {*OBJECTIVE_SETTINGS, "thresholds"}
        view = replace(project.view, **{name: getattr(analysis.view, name) for name in stated})
        analysis = analysis_of(Access("", "", analysis.dataset), view)
        check_fit(analysis, Projects(store).analysis(project, last) if last else None)
    return uploads, analysis


def _extension(source: Source) -> str:
    return source.name.rpartition(".")[2]


def _superseding(store: Store, project: Project, analysis: Analysis, run: NewRun) -> NewRun:
    """The run, marked to take the place of any that had the same predictions and fewer labels."""
    rows = analysis.rows
    for earlier in reversed(timeline(store, project, reads_rows=False).runs):
        size, lacking = earlier.record["rows"], earlier.record.get("left_out", 0)
        has_fitting_size = size < rows.size and size + lacking == rows.size + rows.left_out.size
        if has_fitting_size or earlier.name == run.name:
            old = analysis_of(store.open(project.keeper, earlier.id), project.view).original
            if (lines := lines_before(analysis.original, old)) is not None:
                return replace(run, name=earlier.name, moment=earlier.moment, replaces=earlier.id, lines_before=lines)
    return run
