"""Which columns a search uses, and why it leaves out the others."""

from dataclasses import dataclass, replace

from evalcore.analysis.slices.leaks import is_another_models_score, leak_in
from evalcore.analysis.slices.results import Leak, Slice, Slices
from evalcore.analysis.slices.screening import is_banding_of, is_readable, reason_to_leave_out
from evalcore.analysis.slices.search import Search
from evalcore.errors import ServerError
from evalcore.tables.table import MEASURES, Table
from evalcore.tasks.predictions import Predictions
from evalcore.util import progress
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.util.wording import counted, sentences

READING_SHARE = 0.4  # of the progress bar
IGNORED, LEAK = message("it was set aside by choice"), message("it seems to know the outcome")
_ANOTHER_SCORE, _ITS_BANDING = (
    message("it looks like another model's score"),
    message("it restates another model's score"),
)
_MOST_SCORES = 10  # that a column is tried as a banding of


@dataclass(frozen=True)
class Scope:
    """The `columns` on offer. The user has `ignored` some, and `included` some whatever they look like.

    `rival_scores` are the columns that hold the other models' scores. `notice` tells of pictures that are not measured.
    """

    columns: tuple[str, ...]
    ignored: tuple[str, ...] = ()
    included: tuple[str, ...] = ()
    rival_scores: tuple[str, ...] = ()
    notice: str = ""

    def with_measured_pictures(self, table: Table) -> "Scope":
        """Without the pictures' measures, if they cannot be had now."""
        measures = [name for name in self.columns if name in MEASURES and name in table.derived]
        if not set(measures) - set(self.ignored):
            return self
        try:
            unmeasured = table[measures[0]].cells.null_count
        except ServerError as error:
            others = tuple(name for name in self.columns if name not in measures)
            notice = sentences(
                message("The pictures could not be measured, so the search did not use them."), error.question.evidence
            )
            return replace(self, columns=others, notice=notice)
        if not unmeasured:
            return self
        notice = counted(
            "The pictures of {count} row could not be measured, since they are missing, damaged or too large. The "
            "search does not know their brightness, sharpness or size.",
            "The pictures of {count} rows could not be measured, since they are missing, damaged or too large. The "
            "search does not know their brightness, sharpness or size.",
            unmeasured,
        )
        return replace(self, notice=notice)


@dataclass(frozen=True)
class Screened:
    """The columns to search, and the reason for leaving out each of the others."""

    columns: tuple[str, ...]
    left_out: dict[str, str]
    leaks: list[Leak]
    notice: str

    def with_found(self, found: list[Slice], searches: list[Search], kind: str = "") -> Slices:
        tried = sum(search.tried for search in searches)
        paired = next((search.paired for search in searches if search.paired < len(search.pairable)), None)
        return Slices(found, list(self.columns), self.left_out, tried, paired, 0, kind, self.notice, self.leaks)


def screened(models: list[Predictions], scope: Scope) -> Screened:
    """A column is left out if any of the models gives a reason."""
    rows = models[0]

    def reason(name: str) -> str | None:
        if name in scope.ignored:
            return IGNORED
        if name in scope.included and is_readable(rows.table[name]):
            return None
        return next(filter(None, (_reason(model, name) for model in models)), None)

    left_out = {}
    for done, why in enumerate(each_of(reason, scope.columns, len(rows))):
        progress.report(READING_SHARE * done / len(scope.columns), message("Reading the columns"))
        if why:
            left_out[scope.columns[done]] = why
    scores = [*(name for name, why in left_out.items() if why == _ANOTHER_SCORE), *scope.rival_scores][:_MOST_SCORES]
    for name in scope.columns:
        is_open = left_out.get(name, LEAK) == LEAK and name not in scope.included
        if is_open and any(is_banding_of(rows, name, score) for score in scores):
            left_out[name] = _ITS_BANDING
    leaks = [leak for name, why in left_out.items() if why == LEAK and (leak := leak_in(rows, name))]
    return Screened(tuple(name for name in scope.columns if name not in left_out), left_out, leaks, scope.notice)


def _reason(rows: Predictions, name: str) -> str | None:
    if reason := reason_to_leave_out(rows, name):
        return reason
    if is_another_models_score(rows, name):
        return _ANOTHER_SCORE
    return LEAK if leak_in(rows, name) else None
