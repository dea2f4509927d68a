"""The label inside an answer that is a sentence."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.tables.column import Column
from evalcore.tables.texts import UNSPACED_SCRIPT
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.util import priority, progress
from evalcore.util.arrays import largest
from evalcore.util.messages import message
from evalcore.util.wording import quoted

BY_CLASS = "class"
_NEGATION = re.compile(
    r"(?:\b(?:not|non|never|neither|nor|no|hardly|nicht|kein\w{0,2}|pas)\b|n['’]t\b)"
    r"(?:[ *_\"'“-]{1,4}\w{1,15}){0,3}[ *_\"'“-]{1,4}$"
    r"|(?:不|非|沒|没|未)\w{0,2}$",
    re.IGNORECASE,
)
_AFTER_A_CUE = r"(?:(?<=[Oo]ption )|(?<=[Cc]hoice )|(?<=[Ll]etter ))"
_AFTER_AN_ANSWER = (
    "it|its|this|that|these|those|they|he|she|we|you|i|there|the|a|an|is|would|not|because|since|as|and|or|but|for|to|"
    "in|on|at|with|based|given|here|though|although|due|yes|no|thanks"
)
_NEGATION_REACH = 60  # characters before a label: room for a negation and a few words


def extracted(answers: Column, rule: str, classes: Sequence[str], corrections: Mapping[str, str]) -> Column:
    """`rule` is BY_CLASS or a pattern. An answer with no label in it becomes blank.

    `corrections` give the label, or NO_ANSWER, for any wording that the rule gets wrong.
    """
    levels = answers.levels
    if rule == BY_CLASS:
        labels = pa.array(list(map(class_finder(classes), levels.texts)), pa.string())
    else:
        labels = _first_group(levels.values, rule)
    if corrections:
        corrected = (corrections.get(text, label) for text, label in zip(levels.texts, labels.to_pylist(), strict=True))
        labels = pa.array([None if label == NO_ANSWER else label for label in corrected], pa.string())
    return replace(answers, cells=pa.chunked_array([labels.take(pa.array(levels.codes, mask=levels.codes < 0))]))


def class_finder(classes: Sequence[str]) -> Callable[[str], str | None]:
    """Gives the one class that a text names. A text that names two, or denies one, has no label."""
    mentions = re.compile("|".join(map(_mention_pattern, sorted(classes, key=len, reverse=True))))
    by_text = {label.casefold(): label for label in classes} | {label: label for label in classes}

    letters = [label for label in classes if len(label) == 1]
    words = [_lowered(label) for label in classes if len(label) != 1]

    def find_mentions(text: str) -> Iterator[re.Match[str]]:
        """The pattern is slow, so it is tried only where a plain search finds a label."""
        end = 0
        for start in sorted({*_starts(text, letters), *_starts(_lowered(text), words)}):
            if start >= end and (mention := mentions.match(text, start)):
                end = mention.end()
                yield mention

    def find(text: str) -> str | None:
        progress.checkpoint()
        priority.share_the_interpreter()
        bare = text.strip(" .*()[]\"'").casefold()
        if bare in by_text:
            return by_text[bare]
        named = set()
        for mention in find_mentions(text):
            before = text[max(mention.start() - _NEGATION_REACH, 0) : mention.start()]
            if _NEGATION.search(before):
                return None
            named.add(by_text.get(mention[0]) or by_text.get(mention[0].casefold()))
        return named.pop() if len(named) == 1 else None

    return find


def _lowered(text: str) -> str:
    """Letter for letter, so that each keeps its place. `lower` alone makes two of İ, and has a second sigma."""
    return text.replace("İ", "i").lower().replace("\N{GREEK SMALL LETTER FINAL SIGMA}", "\N{GREEK SMALL LETTER SIGMA}")


def _starts(text: str, parts: Sequence[str]) -> Iterator[int]:
    for part in parts:
        start = text.find(part)
        while start >= 0:
            yield start
            start = text.find(part, start + 1)


def _mention_pattern(label: str) -> str:
    """Matches the label as a word of its own. Letter case counts only for a single letter."""
    pattern = re.escape(label)
    if label in ("A", "I"):  # also English words, which another word follows
        pattern = rf"(?:{_AFTER_A_CUE}{pattern}(?!['’])|{pattern}(?!['’]| (?!is\b|because\b|and\b|or\b)[a-z]))"
    elif label.casefold() == "no":  # before a noun, as in “no idea”, it is no answer
        pattern += rf"(?! (?!(?:{_AFTER_AN_ANSWER})\b)[a-z])"
    if len(label) != 1:
        pattern = f"(?i:{pattern})"
    if re.search(f"[{UNSPACED_SCRIPT}]", label):
        return pattern
    # It must not be part of a longer word, or of a decimal number.
    return rf"(?<![^\W_{UNSPACED_SCRIPT}])(?<!\d\.){pattern}(?![^\W_{UNSPACED_SCRIPT}]|\.\d)"


def _first_group(texts: pa.Array, pattern: str) -> pa.Array:
    """What the pattern's first group matches in each text. Arrow matches in linear time, so any pattern is safe."""
    whole = f"(?s)^.*?(?:{pattern}).*$"
    try:
        return pc.if_else(pc.match_substring_regex(texts, whole), pc.replace_substring_regex(texts, whole, r"\1"), None)
    except pa.ArrowInvalid as error:
        raise InputError(
            message(
                "Cannot use the pattern {pattern}. It needs a group in brackets, as in Answer: (\\w+), and cannot look "
                "ahead or behind.",
                pattern=quoted(pattern),
            ),
            extract=(),
        ) from error


def wordings(answers: Column, rule: str, classes: Sequence[str], most: int) -> list[tuple[str, str, int]]:
    """The commonest wordings, each with the label that it would become and its number of rows."""
    levels = answers.levels
    common = largest(levels.sizes, most)
    examples = replace(answers, cells=pa.chunked_array([levels.values.take(common)]))
    labels = extracted(examples, rule, classes, {}).cells.to_pylist()
    return [
        (examples.text(line), labels[line] or NO_ANSWER, int(levels.sizes[code])) for line, code in enumerate(common)
    ]
