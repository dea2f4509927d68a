"""A new run: read as the project remembers, saved once however often it is sent, and gated."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any, TypedDict

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.analysis.requirements import is_relative, unmet, unmet_by_challengers
from evalcore.data.roles import Roles
from evalcore.data.view import View
from evalcore.errors import InputError, ServerError, TooLargeError
from evalcore.metrics.catalogue import find_metric
from evalcore.options import PUSHING
from evalcore.present.sections.history import change_in_words, run_markdown
from evalcore.reading.formats.source import Source
from evalcore.util.wording import listed, quoted
from evalcore.workers.pool import CrashError
from evalcore.workspace.access import Access, Link, Visitor
from evalcore.workspace.applicability import refuse
from evalcore.workspace.draft import Draft
from evalcore.workspace.ingest import given_options
from evalcore.workspace.projects import links
from evalcore.workspace.projects.history import analysis_of, rivals, timeline
from evalcore.workspace.projects.registry import NewRun, Project, Projects, RepeatedRunError, checked_name, enter_run
from evalcore.workspace.projects.wire import FRAME
from evalcore.workspace.store import Store
from evalcore.workspace.upload import Upload

_OWN = {option.name for option in PUSHING}
_VIEW_FIELDS = {"threshold": "thresholds", "target": "targets", "noun": "nouns", "name": "names"}
_MOST_TAGS = 20


class Pushed(TypedDict):
    url: str
    link: str | None
    run: str
    change: str | None
    sentence: str
    notices: list[str]
    failures: list[str]
    markdown: str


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
    if not any(one.strip().startswith("not-worse") for one in options.get("require", ())):
        refuse(options, ["margin"], "it belongs to --require not-worse")
    project, run = projects.find(visitor, checked_name(options["project"])), _new_run(sources, options)
    draft = Draft("", sources, are_trusted=are_trusted)
    uploads, analysis = _read(store, project, draft, {name: one for name, one in options.items() if name not in _OWN})
    if "verdict_metric" in options:
        analysis = analysis.changed(verdict_metric=find_metric(options["verdict_metric"], analysis.catalogue).key)
    view = analysis.view.for_any_run(analysis.original.name)
    # Gated before it is saved, so that a requirement that cannot be read leaves nothing behind.
    failures, remarks = _gate(store, project, Access("", run.name or "This run", analysis.dataset), view, run, options)
    entered = partial(enter_run, visitor=visitor, name=options["project"], view=view, run=run)
    try:
        kept = [*uploads, *filter(None, [draft.album])]
        id = store.save(project.keeper if project else visitor, "", kept, analysis.dataset, entered)
    except RepeatedRunError as repeated:
        id = repeated.id
        remarks.append("This run had been pushed before, so no second one was made.")
    project = projects.of_run(visitor, id)
    assert project is not None
    if project.view != view:
        projects.set_view(visitor, project.id, view)
        project = replace(project, view=view)
        remarks.append("The project now has these settings for all its runs.")
    if "require" in options:
        with store.database.writing() as db:
            db.execute("UPDATE runs SET failed_gate = ? WHERE evaluation = ?", (bool(failures), id))
    history, link = timeline(store, project), None
    links.refresh(store, project)
    if options.get("link"):
        found = links.live_links(store, project) or [
            links.share(store, visitor, project.id, Link(project.name, View()))
        ]
        link = f"{address}/brief?link={found[0].token}"
    place = next(place for place, one in enumerate(history.runs) if one.id == id)
    metric, url = history.metric(history.runs[place].record["key"]), f"{address}/overview?e={id}"
    return Pushed(
        url=url,
        link=link,
        run=history.runs[place].name,
        change=history.runs[place].outcome(metric.key),
        sentence=change_in_words(history, metric, place),
        notices=[analysis.dataset.reading, *map(str, analysis.notices), *remarks],
        failures=failures,
        markdown=run_markdown(history, place, analysis.leading_metrics, failures, link or url),
    )


def moment_of(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(f"Cannot read the date {quoted(text)}. Write it as 2026-03-09.") from error
    return moment.timestamp()


def tags_of(texts: Sequence[str]) -> dict[str, str]:
    if len(texts) > _MOST_TAGS:
        raise InputError(f"A run can have {_MOST_TAGS} tags.")
    return {name: value for name, _, value in (checked_name(text).partition("=") for text in texts)}


def _new_run(sources: list[Source], options: Mapping[str, Any]) -> NewRun:
    fingerprint = hashlib.sha256(json.dumps([options.get(name) for name in ("run", "date", "tag")]).encode())
    fingerprint.update(repr(sorted((name, value) for name, value in options.items() if name not in _OWN)).encode())
    for source in sources:
        source.check_size()
        fingerprint.update(source.name.encode(errors="replace"))
        for block in source.blocks():
            fingerprint.update(block)
    stem = re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", sources[bool(options.get("truth_file"))].name)[:190]
    moment = moment_of(options["date"]) if "date" in options else None
    with suppress(InputError):
        moment = moment_of(found[0]) if moment is None and (found := re.search(r"20\d\d-\d\d-\d\d", stem)) else moment
    name = options.get("run") or ("" if stem == FRAME else stem)
    return NewRun(name, moment, tags_of(options.get("tag", ())), fingerprint.hexdigest())


def _read(
    store: Store, project: Project | None, draft: Draft, options: dict[str, Any]
) -> tuple[list[Upload], Analysis]:
    """An option overrules what the project remembers."""
    if project is None:
        return draft.read_with(options)
    known, last = None, max(Projects(store).runs(project), key=lambda run: run["created"], default=None)
    if last is not None:
        saved = [upload for upload in store.uploads(project.keeper, last["id"]) if not upload.is_album]
        if len(saved) == len(draft.sources):
            known = Roles.from_dict(json.loads(last["roles"]))
            if saved[0].source.name.rpartition(".")[2] == draft.sources[0].name.rpartition(".")[2]:
                options = given_options(asdict(saved[0].options)) | options
    try:
        uploads, analysis = draft.read_with(options, known)
        stated = {_VIEW_FIELDS.get(name, name) for name in options} & vars(project.view).keys() - {"model"}
        stated |= {"cost_fp", "cost_fn"} if "costs" in options else set()  # a binary task's matrix comes to these
        analysis = analysis_of(
            Access("", "", analysis.dataset),
            replace(project.view, **{name: getattr(analysis.view, name) for name in stated}),
        )
        if last is not None:
            _check_fit(analysis, analysis_of(store.open(project.keeper, last["id"]), project.view))
        analysis.metric(analysis.verdict_metric)  # a filter or a cost may name what is gone
    except (ServerError, TooLargeError, CrashError):  # these would be the same in any project
        raise
    except InputError as error:
        said = f"This file does not fit the project {quoted(project.name)}. {error.question.evidence}"
        raise type(error)(said, **error.question.options) from error
    return uploads, analysis


def _check_fit(new: Analysis, old: Analysis) -> None:
    ours, theirs = new.original, old.original
    if not ours.is_same_task(theirs):
        raise InputError(f"It reads as {ours.describe()}, and the project as {theirs.describe()}.")
    if ours.classes and not set(ours.classes) & set(theirs.classes):
        raise InputError(f"Its classes are {listed(ours.classes)}, and the project's are {listed(theirs.classes)}.")
    if (
        new.view.thresholds
        and old.view.thresholds == new.view.thresholds
        and ours.are_probabilities != theirs.are_probabilities
    ):
        raise InputError("Its scores are on another scale, so the project's threshold means nothing.", threshold=())


def _gate(
    store: Store, project: Project | None, opened: Access, view: View, run: NewRun, options: Mapping[str, Any]
) -> tuple[list[str], list[str]]:
    """The requirements that fail, and remarks. The baseline is the latest earlier run that failed no gate."""
    runs = Projects(store).runs(project) if project else []
    earlier = list(
        takewhile(lambda one: one["fingerprint"] != run.fingerprint and one["moment"] <= (run.moment or math.inf), runs)
    )
    pinned = [
        one for one in runs if project and one["id"] == project.baseline and one["fingerprint"] != run.fingerprint
    ]
    choices = pinned or [one for one in earlier if not one["failed_gate"]] or earlier
    if "baseline" in options and not (choices := [one for one in runs if one["title"] == options["baseline"]]):
        raise InputError(f"The project has no run {quoted(options['baseline'])}.", baseline=())
    failures, remarks = list[str](), list[str]()
    for condition in options.get("require", ()):
        if not is_relative(condition):
            failures += filter(None, [unmet(analysis_of(opened, view), condition)])
        elif project is None or not choices:
            remarks.append(f"There is no earlier run, so {condition} was not tested.")
        else:
            comparison = ModelComparison(rivals(store.open(project.keeper, choices[-1]["id"]), opened, view))
            is_older = not pinned and "baseline" not in options and choices[-1] is not earlier[-1]
            why = f" The baseline is {choices[-1]['title']}, since the runs after it failed their gates." * is_older
            failures += [one + why for one in unmet_by_challengers(comparison, condition, options.get("margin"))]
    return failures, remarks
