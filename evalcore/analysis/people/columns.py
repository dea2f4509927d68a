"""Which columns put people into groups, and how each is cut."""

import numpy as np

from evalcore.analysis.groups.splitting import AGES, usual_bins
from evalcore.analysis.model import Analysis
from evalcore.data.roles import NONE
from evalcore.tables.column import Column
from evalcore.tables.people import is_age, is_protected

_FEW_VALUES, _MOST_VALUES_A_ROW = 60, 0.1  # a column with more than both holds names or free text
_ADULT, _OLDEST = 30, 125


def protected_columns(analysis: Analysis) -> list[str]:
    """Those that the owner names, or else those that are recognised. A reader gets only the shared ones."""
    named, table = analysis.unrestricted.view.protected, analysis.dataset.table
    offered = [name for name in analysis.searched_columns if name in analysis.other_columns]
    if named:
        return [name for name in named if name in offered and named != (NONE,)]
    found = [table[name] for name in offered if name in table.names and is_protected(table[name])]
    ages = [column for column in found if is_age(column) and column.kind == "number"]
    return [one.name for one in found if _has_groups(one) and not any(_are_bands_of(one, age) for age in ages)]


def _has_groups(column: Column) -> bool:
    values = len(column.sample.levels.values)
    are_few = values <= max(_FEW_VALUES, _MOST_VALUES_A_ROW * len(column.sample))
    return values > 1 and (column.kind == "number" or (column.kind == "text" and are_few))


def _are_bands_of(column: Column, age: Column) -> bool:
    """Whether a column such as age_group says nothing that the age does not."""
    if column.kind != "text" or not is_age(column):
        return False
    pairs = set(zip(age.sample.levels.codes.tolist(), column.sample.levels.codes.tolist(), strict=True))
    return len(pairs) == len({years for years, _ in pairs})


def bins_for_people(analysis: Analysis, name: str) -> str:
    column = analysis.dataset.table[name]
    if column.kind == "number" and is_age(column):
        years = column.sample.numbers()
        if np.nanmin(years) >= 0 and _ADULT <= np.nanmax(years) <= _OLDEST:
            return AGES
    return usual_bins(analysis.rows, column)
