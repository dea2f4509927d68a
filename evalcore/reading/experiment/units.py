"""The column whose rows belong together, such as a patient's visits."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from evalcore.data.roles import NONE
from evalcore.data.words import Words
from evalcore.errors import AmbiguousError, Notice
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import PERSON_NOUNS, SHORT_UNIT_NAMES, THING_NOUNS, WORDS
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.arrays import Bools, Ints
from evalcore.util.messages import derived, message
from evalcore.util.wording import amount, counted, listed

_FEWEST_PEOPLE, _FEWEST_THINGS = 10, 20  # fewer values may be kinds, unless they are named or written as ids
_FEWEST_NUMBERED = 6
_ROWS_TO_A_UNIT = 1.05  # on average; with fewer, the repeats barely change an interval
_DENSE_RANGE = 4  # times the rows; whole numbers in so small a range serve as codes without hashing
_VALUES_CHECKED = 50  # enough to tell codes such as S01 from words
_REPEAT_SAMPLE = 20  # times √rows; see has_repeats
_NUMBERING = frozenset({"no", "nr", "num", "number", "code", "name", "hash", "ref", "barcode", *WORDS["id"].split()})
_ALSO_KINDS = frozenset({"subject", "device", "animal", "family", "problem", "study", "account", "client", "driver"})


def unit_noun(column: Column) -> str | None:
    """The word for what a header such as patient_id identifies."""
    parts = [word for word in profile(column).words if word in SHORT_UNIT_NAMES or word not in _NUMBERING]
    word = "".join(parts)
    if len(parts) == 1 and word not in SHORT_UNIT_NAMES:
        word = re.sub("(id|no|编号|編號)$", "", word)  # as in patientid
    word = SHORT_UNIT_NAMES.get(word, word)
    return word if word in PERSON_NOUNS or word in THING_NOUNS else None


def unit_codes(column: Column) -> Ints:
    """A code for each row's unit. A row with a blank is a unit of its own."""
    if pa.types.is_integer(column.cells.type) and not column.cells.null_count:
        values = column.cells.to_numpy()
        if int(values.max()) - int(values.min()) < _DENSE_RANGE * len(values) and values.dtype == np.int64:
            return values - values.min()
    codes = column.levels.codes.astype(np.intp)
    blank = np.flatnonzero(codes < 0)
    codes[blank] = len(column.levels.values) + np.arange(len(blank))
    return codes


def guess_unit(columns: Sequence[Column], among: Bools) -> str | None:
    """The column of units. Only repeats `among` these rows count. Of nested units, the outermost is chosen."""
    candidates: dict[str, Ints] = {}
    for column in filter(_may_be_unit, columns):
        codes = unit_codes(column)[among]
        if _repeats(column, codes):
            candidates[column.name] = codes
    for name in sorted(candidates, key=lambda name: name != "sentence"):  # which says more than its id
        codes = candidates[name]
        if all(other is codes or not UnitGroups(other, None, "max").varies(codes) for other in candidates.values()):
            return name
    if candidates:
        raise AmbiguousError(
            message(
                "Rows repeat both {columns}, and rows that share one are not independent. Choose the one that new "
                "cases will differ in.",
                columns=listed(candidates),
            ),
            unit=(*candidates, NONE),
        )
    return None


def has_repeats(column: Column) -> bool:
    """Whether a value repeats in a random sample, which spares a look at every id.

    Among k√n of n rows, both rows of a pair are drawn with probability about k²/n. So with k = 20, a column in which
    one row in twenty repeats another is expected to show 20 repeats.
    """
    size = min(len(column), _REPEAT_SAMPLE * math.isqrt(len(column)))
    sample = np.random.default_rng(0).choice(len(column), size, replace=False)
    return len(column.pick(sample).cells.unique()) < size


def _may_be_unit(column: Column) -> bool:
    words = profile(column).words
    if unit_noun(column) is None and words != ["id"]:
        return False
    # A bare `subject` may hold Maths and History, so its values must look like codes.
    if len(words) == 1 and words[0] in _ALSO_KINDS and not _holds_codes(column):
        return False
    return has_repeats(column) and (column.kind == "text" or column.is_whole)


def _holds_codes(column: Column) -> bool:
    return all(re.fullmatch(r"[\w.-]*\d[\w.-]*", text) for text in column.sample.levels.texts[:_VALUES_CHECKED])


def _repeats(column: Column, codes: Ints) -> bool:
    """Whether there are enough units, and they have enough rows each, to be treated as units."""
    units, noun = np.count_nonzero(np.bincount(codes)), unit_noun(column)
    fewest = _FEWEST_PEOPLE if noun in PERSON_NOUNS else _FEWEST_THINGS
    is_named_as_id = column.header.casefold().endswith("id")
    may_count_visits = column.kind == "number" and units < _FEWEST_NUMBERED  # as in session 1 and session 2
    is_written_as_id = noun not in _ALSO_KINDS and _holds_codes(column) and not may_count_visits
    if noun is not None and (is_named_as_id or is_written_as_id):
        fewest = 2
    return bool(fewest <= units <= len(codes) / _ROWS_TO_A_UNIT)


def leak_notice(units: Ints, training: Bools, reported: Bools, noun: str) -> Notice | None:
    in_training, held_out = (np.bincount(units[rows], minlength=units.max() + 1) > 0 for rows in (training, reported))
    both = int((in_training & held_out).sum())
    if not both:
        return None
    return Notice(
        counted(
            "{both} of the {count} {unit} held out also have training rows. The model may do worse on new ones.",
            "{both} of the {count} {units} held out also have training rows. The model may do worse on new ones.",
            int(held_out.sum()),
            both=amount(both),
            unit=noun,
            units=derived(Words.plural_of, noun),
        ),
        is_warning=True,
    )
