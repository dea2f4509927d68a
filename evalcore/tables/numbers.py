"""Numbers as people spell them: 0,5 and 1 234.5, 12% and １２, (3) and $3."""

import contextlib
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.util.arrays import Bools, Floats

_SHEET_ERRORS = {"#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
# Among words these may be classes; among numbers they are gaps.
MISSING_WORDS = frozenset({"na", "nan", "n/a", "null", "?", "#n/a", "<na>"})
MISSING_NUMBERS = MISSING_WORDS | {"", "none", "-", "--", "–", "—", ".", "n.a.", "\\n"} | _SHEET_ERRORS

_MOST_VERSIONS = 200  # more distinct values are measurements
_EXPONENT = r"(e[+-]?\d+)?"
_WHOLE = rf"^[+-]?\d+{_EXPONENT}$"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234: thousands or decimals
_GROUPED = r"[1-9]\d{{0,2}}([{0}]\d{{2,3}})*[{0}]\d{{3}}"
# For each decimal mark, the numbers that can be written with it.
_STYLE = {
    mark: rf"^[+-]?((\d*|{_GROUPED.format(other)})[{mark}]\d+|\d+[{mark}]|{_GROUPED.format(other)}){_EXPONENT}$"
    for mark, other in (".,", ",.")
}
_RESPELLINGS = (
    (r"^[−–]", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([+-]?)[*$€£¥] ?| ?[$€£¥]$", r"\1"),  # Weka stars the predicted class's probability
    (r"[ '’](\d{3})", r"\1"),
)


class NotNumbersError(Exception):
    def __init__(self, position: int, *, ambiguous: bool = False) -> None:
        self.position, self.ambiguous = position, ambiguous


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if they prove exactly one."""
    unambiguous = [cell for cell in {cell.strip(" %").lower() for cell in cells} if not re.match(_EITHER, cell)]
    marks = [mark for mark, style in _STYLE.items() if any(map(re.compile(style).match, unambiguous))]
    return marks[0] if len(marks) == 1 else None


def parse_numbers(texts: pa.Array, decimal: str | None) -> Floats:
    """NaN marks a gap.

    `decimal` settles 1.234 and 1,234 where the column itself does not: "." or ",", or "?" when even 1.234 is in doubt.
    """
    if decimal in (None, "."):
        with contextlib.suppress(pa.ArrowInvalid):  # as programs write numbers
            is_gap = pc.is_in(texts, pa.array(["", "NA"], texts.type))
            return pc.cast(pc.if_else(is_gap, None, texts), pa.float64()).to_numpy(zero_copy_only=False)
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKD")))
    texts = pc.if_else(pc.is_in(texts, pa.array(sorted(MISSING_NUMBERS), texts.type)), None, texts)
    is_percent = _matches(texts, "%$")
    texts = pc.utf8_rtrim(texts, "% ")
    if _matches(texts, r"[^\d.,e+-]").any():
        for pattern, replacement in _RESPELLINGS:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    texts = _with_decimal_point(texts, decimal)
    # A shifted exponent gives the very float that the plain spelling would; dividing by 100 does not.
    shifted = is_percent & ~_matches(texts, "e|inf")
    if shifted.any():
        texts = pc.if_else(shifted, pc.replace_substring_regex(texts, "$", "e-2", max_replacements=1), texts)
    values = pc.cast(texts, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(is_percent & ~shifted, values / 100, values)


def _with_decimal_point(texts: pa.Array, decimal: str | None) -> pa.Array:
    either = _matches(texts, _EITHER)
    point, comma = (_matches(texts, _STYLE[mark]) & ~either for mark in ".,")
    is_number = either | point | comma | _matches(texts, _WHOLE + r"|^[+-]?inf(inity)?$")
    is_faulty = ~is_number & texts.is_valid().to_numpy(zero_copy_only=False)
    if is_faulty.any():
        raise NotNumbersError(int(is_faulty.argmax()))
    if point.any() != comma.any():
        decimal = "." if point.any() else ","
    elif (decimal == "?" or (decimal is None and _matches(texts, ",").any())) and either.any():
        decimal = _mark_beside_thousands(texts, either) or decimal
    if decimal == ",":
        comma |= either
    elif decimal != ".":
        doubtful = either if decimal == "?" else either & _matches(texts, ",")
        if doubtful.any():
            raise NotNumbersError(int(doubtful.argmax()), ambiguous=True)
    as_point = pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
    return pc.if_else(comma, as_point, pc.replace_substring(texts, ",", ""))


def _mark_beside_thousands(texts: pa.Array, either: Bools) -> str | None:
    """1,200 beside 950 is in thousands: a writer of decimals would have given 1,2 or else 950,000."""
    if not _matches(texts, r"^-?[1-9]\d\d$").any():
        return None
    grouping = [mark for mark in ".," if (either & _matches(texts, rf"[{mark}]\d\d0$")).any()]
    return {".": ",", ",": "."}[grouping[0]] if len(grouping) == 1 else None


def _matches(texts: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def mark_beside_hundreds(columns: Iterable[Sequence[str]]) -> str | None:
    """1.513 beside 950 is in thousands if some number ends in 0, as 1.510 does, and is otherwise in doubt."""
    for cells in columns:
        dotted = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d?\.\d{3}", cell)]
        if dotted and any(re.fullmatch(r"-?[1-9]\d\d", cell) for cell in cells):
            return "," if any(cell.endswith("0") for cell in dotted) else "?"
    return None


def are_versions(texts: Collection[str]) -> bool:
    """Whether 3.10 stands beside 3.1, as a later version and not as the same number."""
    if len(texts) > _MOST_VERSIONS or not all(re.fullmatch(r"[1-9]\d?\.(0|[1-9]\d?)", text) for text in texts):
        return False
    return any(f"{text}0" in texts for text in texts)
