"""Tags such as B-PER, which mark entities word by word (IOB, IOB2, IOE, BIOES and BILOU)."""

import re
from collections.abc import Collection

OUTSIDE = "O"
UNTYPED = "entity"  # the type of bare B, I and O tags
# What a transformer's tokeniser adds, and the later pieces of a word. They are no words, and have no truth.
PADDING = frozenset({"X", "[CLS]", "[SEP]", "[PAD]", "PAD", "<pad>", "<s>", "</s>", "-100"})
_TAG = re.compile(r"""([BIESLUM])(?:[-_]([^\s,;|"']+))?""")
_USUAL_PREFIX = {"L": "E", "U": "S", "M": "I"}


def is_tag(text: str) -> bool:
    return text == OUTSIDE or text in PADDING or bool(_TAG.fullmatch(text))


def are_tags(labels: Collection[str]) -> bool:
    """Whether these labels mark entities. Classes such as B-class and E-class do not."""
    if not all(map(is_tag, labels)):
        return False
    parts = {prefix_and_type(label) for label in labels}
    prefixes = {prefix for prefix, kind in parts if kind not in (None, UNTYPED)}
    return (OUTSIDE in labels and bool(prefixes)) or prefixes >= {"B", "I"} or set(labels) == {"B", "I", OUTSIDE}


def prefix_and_type(tag: str) -> tuple[str, str | None]:
    """B begins an entity, I continues it, E ends it and S is a whole one. Anything that is no tag lies outside."""
    match = _TAG.fullmatch(tag)
    if match is None:
        return OUTSIDE, None
    return _USUAL_PREFIX.get(match[1], match[1]), match[2] or UNTYPED
