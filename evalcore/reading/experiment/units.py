"""The column whose rows belong together, such as a patient's visits."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from evalcore.data.roles import NONE
from evalcore.errors import AmbiguousError, Notice
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import PERSON_NOUNS, SHORT_UNIT_NAMES, THING_NOUNS, WORDS
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Ints
from evalcore.util.wording import listed, plural

_FEWEST_PEOPLE, _FEWEST_THINGS = 10, 20  # fewer values are more likely kinds than units
_ROWS_TO_A_UNIT = 1.05
_NUMBERING = frozenset({"no", "nr", "num", "number", "code", "name", "hash", "ref", "barcode", *WORDS["id"].split()})
_ALSO_KINDS = frozenset({"subject", "device", "animal", "family", "problem", "study", "account", "client", "driver"})


def unit_noun(column: Column) -> str | None:
    """The word for what a header such as patient_id identifies."""
    parts = [word for word in profile(column).words if word in SHORT_UNIT_NAMES or word not in _NUMBERING]
    word = (
        re.sub("(id|no|编号|編號)$", "", parts[0])
        if len(parts) == 1 and parts[0] not in SHORT_UNIT_NAMES
        else "".join(parts)
    )
    word = SHORT_UNIT_NAMES.get(word, word)
    return word if word in PERSON_NOUNS or word in THING_NOUNS else None


def unit_codes(column: Column) -> Ints:
    """A row with a blank is a unit of its own."""
    if pa.types.is_integer(column.cells.type) and not column.cells.null_count:
        values = column.cells.to_numpy()
        if int(values.max()) - int(values.min()) < 4 * len(values) and values.dtype == np.int64:  # needs no hashing
            return values - values.min()
    codes = column.levels.codes.astype(np.intp)
    if len(blank := np.flatnonzero(codes < 0)):
        codes[blank] = len(column.levels.values) + np.arange(len(blank))
    return codes


def guess_unit(columns: Sequence[Column], among: Bools) -> str | None:
    """Only repeats `among` the rows reported on count. Of nested units, the larger holds the smaller."""
    found = {c.name: codes for c in columns if _may_be_unit(c) and _repeats(c, codes := unit_codes(c)[among])}
    for name, codes in found.items():
        if all(other is codes or not UnitGroups(other, None, "max").varies(codes) for other in found.values()):
            return name
    if found:
        raise AmbiguousError(
            f"Rows repeat both {listed(found)}, and rows that share one are not independent. Choose the one that new "
            "cases will differ in.",
            unit=(*found, NONE),
        )
    return None


def has_repeats(column: Column) -> bool:
    """Among this many rows, even a few repeats would show. That spares a look at every id."""
    some = np.random.default_rng(0).choice(len(column), min(len(column), 20 * math.isqrt(len(column))), replace=False)
    return len(column.pick(some).cells.unique()) < len(some)


def _may_be_unit(column: Column) -> bool:
    noun, found = unit_noun(column), profile(column)
    if noun is None and found.words != ["id"]:
        return False
    is_bare = len(found.words) == 1 and found.words[0] in _ALSO_KINDS
    if is_bare and not all(re.fullmatch(r"[\w-]*\d[\w-]*", text) for text in column.sample.levels.texts[:50]):
        return False
    return has_repeats(column) and (column.kind == "text" or column.is_whole)


def _repeats(column: Column, codes: Ints) -> bool:
    units = np.count_nonzero(np.bincount(codes))
    fewest = _FEWEST_PEOPLE if unit_noun(column) in PERSON_NOUNS else _FEWEST_THINGS
    return bool(fewest <= units <= len(codes) / _ROWS_TO_A_UNIT)


def leak_notice(units: Ints, training: Bools, reported: Bools, noun: str) -> Notice | None:
    seen, tested = (np.bincount(units[rows], minlength=units.max() + 1) > 0 for rows in (training, reported))
    if not (both := int((seen & tested).sum())):
        return None
    return Notice(
        f"{both:,} of the {plural(int(tested.sum()), noun)} held out also have training rows. The model may do worse "
        "on new ones.",
        is_warning=True,
    )
