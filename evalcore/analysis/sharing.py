"""What a link or a report discloses, and the views that cannot be shared."""

from collections.abc import Sequence
from contextlib import suppress

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.disclosure import Disclosure, WithheldError
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.personal import why_personal
from evalcore.analysis.sweep import cost_columns
from evalcore.conditions import MISSING, Condition
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.view import View
from evalcore.wording import listed, quoted


def default_columns(dataset: Dataset) -> tuple[str, ...]:
    return tuple(name for name in dataset.other_columns if not why_personal(dataset.table[name]))


def shared(dataset: Dataset, view: View, *, with_rows: bool, columns: Sequence[str] | None = None) -> Disclosure:
    """What readers of the owner's `view` get. Without `columns` they get those that cannot identify a person."""
    columns = default_columns(dataset) if columns is None else tuple(columns)
    if with_rows:
        return Disclosure(True, columns, view)
    for condition in (Condition.parse(text, dataset.table) for text in view.where):
        names_someone = condition.operator in ("=", "!=") and condition.value != MISSING and not condition.length
        column = dataset.table[condition.column]
        if names_someone and column.name in set(dataset.other_columns) - set(columns) and why_personal(column):
            raise WithheldError(
                f"This view is filtered on {quoted(column.name)}, which may identify a person, so it cannot be shown "
                "without rows. Its owner can remove the filter, or share that column (--columns)."
            )
    summaries = {}
    if view.footing != "own":
        with suppress(InputError):  # only the comparison then fails, and it says why
            summaries = Comparison(dataset, view).summaries
    levelled = tuple((name, summary.thresholds[1]) for name, summary in summaries.items() if summary.thresholds)
    return Disclosure(False, columns, view, levelled)


def check_shareable(dataset: Dataset, disclosure: Disclosure) -> None:
    view = disclosure.owner_view
    if disclosure.rows and (lacking := set(filter(None, cost_columns(view))) - set(disclosure.columns or ())):
        raise InputError(
            f"The costs come from {listed(sorted(lacking))}, which readers could work out row by row. "
            "Include it among the columns (--columns), or leave the rows out."
        )
    disclosure.check_size(Evaluation(dataset, view).rows)
