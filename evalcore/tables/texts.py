"""What a text can be asked to have: some words, a pattern, or a trait such as a negation."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.tables.column import Column
from evalcore.util.arrays import Bools
from evalcore.util.cache import cached, cached_recently
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, quoted

UNSPACED_SCRIPT = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words
_EDGE = rf"[^\pL\pN]|[{UNSPACED_SCRIPT}]"
_NEGATIONS = (
    "no|not|never|none|nothing|nobody|nowhere|neither|nor|without|cannot|(do|does|did|is|was|are|could|would|ca|wo)nt"
)


@dataclass(frozen=True)
class Trait:
    """`pattern` is in RE2's syntax, and ignores case."""

    words: str
    pattern: str


TRAITS = {
    "(negation)": Trait(message("a negation"), rf"\b({_NEGATIONS})\b|n['’]t\b|[不沒没無无]"),
    # The question mark in a link comes before a letter.
    "(question)": Trait(message("a question mark"), r"\?($|[^\w])|[？¿]"),
    "(digits)": Trait(message_in("trait", "digits"), r"\p{Nd}"),
    "(link)": Trait(message_in("trait", "a link"), r"https?://|www\.\w"),
    "(hashtag)": Trait(message("a hashtag"), r"(^|\s)#\pL"),
}


def has(column: Column, wanted: str) -> Bools:
    """`wanted` is a trait, a pattern between slashes, or words with a bar between each two."""
    return _has_trait(column, wanted) if wanted in TRAITS else _has_words_or_pattern(column, wanted)


def words_in(wanted: str) -> list[str]:
    """The words that are asked for, of which a text needs any one. A trait or a pattern has none."""
    if wanted in TRAITS or _is_pattern(wanted):
        return []
    return [word.strip() for word in wanted.split("|") if word.strip()] or [wanted]


def spoken_as(wanted: str) -> str:
    """What follows “has”."""
    if wanted in TRAITS:
        return TRAITS[wanted].words
    if _is_pattern(wanted):
        return message("the pattern {pattern}", pattern=quoted(wanted[1:-1]))
    return message("the word {words}", words=listed(words_in(wanted), last="or"))


def _is_pattern(wanted: str) -> bool:
    return len(wanted) > 2 and wanted[0] == wanted[-1] == "/"


@cached
def _has_trait(column: Column, trait: str) -> Bools:
    return _matches(column, TRAITS[trait].pattern)


@cached_recently
def _has_words_or_pattern(column: Column, wanted: str) -> Bools:
    pattern = wanted[1:-1] if _is_pattern(wanted) else "|".join(map(_whole_word, words_in(wanted)))
    try:
        return _matches(column, pattern)
    except pa.ArrowInvalid as error:
        reason = str(error).removeprefix("Invalid regular expression: ")
        raise InputError(
            message(
                "The pattern {pattern} cannot be read ({reason}). Correct it.", pattern=quoted(pattern), reason=reason
            )
        ) from error


def _whole_word(word: str) -> str:
    escaped = "".join(letter if letter.isalnum() else f"\\x{{{ord(letter):x}}}" for letter in word)
    return escaped if re.search(f"[{UNSPACED_SCRIPT}]", word) else f"(^|{_EDGE}){escaped}($|{_EDGE})"


def _matches(column: Column, pattern: str) -> Bools:
    return pc.match_substring_regex(column.texts, pattern, ignore_case=True).fill_null(False).to_numpy()
