"""The functions with which programs add runs to a project, and follow it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date as Date
from typing import TYPE_CHECKING, Any

from evalcore.analysis.history.timeline import Timeline
from evalcore.errors import GateError
from evalcore.metrics.metric import Metric
from evalcore.options import PUSH_OPTIONS
from evalcore.present.blocks import Section
from evalcore.present.sections.history import history_json, history_section
from evalcore.present.terminal import printable
from evalcore.reading.given_arrays import with_arrays
from evalcore.results import Result
from evalcore.view.kinds import several
from evalcore.workspace.ingest import given_options
from evalcore.workspace.projects.client import fetch, send
from evalcore.workspace.projects.pushing import Pushed

if TYPE_CHECKING:
    import pandas as pd


class RunAddress(str):
    """A run's address. `link` is the project's share link, if that was asked for, and `markdown` a summary.

    `notices` say how the file was read, and what the push did to the project.
    """

    def __new__(cls, pushed: Pushed) -> "RunAddress":
        return super().__new__(cls, pushed["url"])

    def __init__(self, pushed: Pushed) -> None:
        self.link, self.change, self.markdown = pushed["link"], pushed["change"], pushed["markdown"]
        self.notices = pushed["notices"]
        self._pushed = pushed

    def __getnewargs__(self) -> tuple[Any]:
        return (self._pushed,)


def push(
    data: Any = None,
    *,
    project: str,
    run: str | None = None,
    date: Date | str | None = None,
    tag: Mapping[str, str] | Sequence[str] | None = None,
    link: bool = False,
    require: str | Sequence[str] | None = None,
    margin: float | str | None = None,
    baseline: str | None = None,
    language: str | None = None,
    **reading: Any,
) -> RunAddress:
    """Adds a run to a project: on the server that EVALCORE_SERVER names, or else in the local data folder.

    Args:
        data: What `evaluate` takes.
        project, run, date, tag: The project, which is made if it is new; the run's name, date and tags.
        link: Also gives the project's share link.
        require, margin, baseline: A gate, such as "not-worse"; the loss that it accepts; the run to beat.
        language: The one in which the addresses open. By default, each reader gets their own.
        reading: Keywords of `evaluate`. The project remembers them, so only its first run needs them.

    Raises:
        GateError: The run was saved, and a requirement fails.
    """
    options = {name: value for name, value in locals().items() if name in PUSH_OPTIONS} | given_options(reading)
    tables = with_arrays([] if data is None else data if isinstance(data, list | tuple) else [data], options)
    pushed = send(tables, options)
    for notice in pushed["notices"]:  # a mistyped project would otherwise pass its gate without a word
        logging.getLogger("evalcore").warning("%s", printable(notice))
    if pushed["failures"]:
        raise GateError(" ".join(pushed["failures"]), RunAddress(pushed))
    return RunAddress(pushed)


@dataclass(frozen=True, repr=False)
class History(Result):
    """One metric across a project's runs."""

    timeline: Timeline
    metric: Metric

    def to_dict(self) -> dict[str, Any]:
        return history_json(self.timeline, self.metric)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        lines = [
            {name: run[name] for name in ("run", "date", "rows", "change")} | run["metrics"].get(self.metric.key, {})
            for run in self.to_dict()["runs"]
        ]
        return pd.DataFrame(lines)

    def section(self) -> Section:
        return history_section(self.timeline, self.metric)


def history(project: str, *, metric: str | None = None, where: str | Sequence[str] | None = None) -> History:
    """A project's runs, oldest first. `where` narrows them to a group, such as "region=south"."""
    timeline = fetch(project, several(where or ()))
    return History(timeline, timeline.metric(metric))
