"""A project's runs, oldest first."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from evalcore.analysis.history.record import Figures, Record
from evalcore.analysis.history.shift import Culprit, Shift
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.targets import Target
from evalcore.data.prices import Prices
from evalcore.errors import InputError
from evalcore.metrics.catalogue import CATALOGUE, cost_per_row, find_metric
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import f_score
from evalcore.util.messages import message
from evalcore.view.view import View

_SMALLEST_MIX_GROUP = 3 * SMALLEST_GROUP  # a share of the weight tells only roughly how many units a group has


@dataclass(frozen=True)
class Run:
    """One evaluation in a project. `id` is that of the evaluation."""

    id: str
    name: str
    moment: float
    tags: dict[str, str]
    record: Record

    def figures(self, key: str) -> Figures:
        return self.record["metrics"].get(key, [None] * 3)

    @property
    def is_biased(self) -> bool:
        return self.record.get("is_biased", False)


@dataclass(frozen=True)
class Timeline:
    """`view` is the project's, and `group` holds any further filters."""

    name: str
    view: View
    runs: list[Run]
    group: tuple[str, ...] = ()

    @property
    def catalogue(self) -> dict[str, Metric]:
        keys = {key for run in self.runs for key in run.record["metrics"]}
        return {
            metric.key: metric
            for metric in (*CATALOGUE, f_score(self.view.beta), cost_per_row(Prices()))
            if metric.key in keys
        }

    def metric(self, key: str | None = None) -> Metric:
        """By default, the one that the runs are judged by."""
        judged_by = next((run.record["key"] for run in reversed(self.runs) if run.record["key"]), None)
        if judged_by is None:
            raise InputError(self.runs[-1].record["problem"] if self.runs else message("This project has no run yet."))
        return find_metric(key or judged_by, self.catalogue)

    def targets(self, key: str) -> list[Target]:
        """A target for every group of a column holds for all rows too."""
        return [target for target in map(Target.parse, self.view.targets) if target.key == key]

    def shared(self, columns: Mapping[str, Collection[str]]) -> "Timeline":
        """For readers who get no rows. `columns` has the ids of the runs that they get, and their columns in each."""
        runs, before = [], None
        for place, run in enumerate(self.runs):
            if run.id not in columns or run.record["units"] < SMALLEST_GROUP:
                before = None
                continue
            record: Record = {**run.record, "slices": [], "problem": ""}
            if before is not None:
                record["shift"] = _shared_shift(record, {*columns[before.id]} & {*columns[run.id]})
            elif place:  # a change from a run that is left out would give it away
                record.update({"changes": {}, "shift": None, "problem": message("The run before it is withheld.")})
            runs.append(replace(run, id="", tags={}, record=record))
            before = run
        return replace(self, runs=runs)

    def to_wire(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "view": self.view.to_query(),
            "runs": list(map(vars, self.runs)),
            "group": self.group,
        }

    @classmethod
    def from_wire(cls, sent: dict[str, Any]) -> "Timeline":
        return cls(
            sent["name"], View.from_query(sent["view"]), [Run(**run) for run in sent["runs"]], tuple(sent["group"])
        )


def _shared_shift(record: Record, columns: Collection[str]) -> Shift | None:
    """The shift without any group that is too small, or in a column that the reader does not get."""
    if (shift := record["shift"]) is None:
        return None
    mix, culprit = shift["mix"], shift["culprit"]
    if culprit and culprit["column"] not in columns:  # that a group stands out is still true
        culprit = Culprit(column="", group="", values=(None, None), p=culprit["p"])
    if mix:
        is_large = min(mix["shares"]) * record["units"] >= _SMALLEST_MIX_GROUP
        if mix["column"] not in columns or not is_large:
            mix = None
    return {**shift, "mix": mix, "culprit": culprit}
