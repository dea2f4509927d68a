"""What a widget shows for its options, which are themselves the same in every language."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evalcore.data.roles import NONE
from evalcore.util.messages import message_in, worded

NO_COLUMN = {NONE: message_in("no column", "none")}


def labelled(options: Mapping[str, str] | Iterable[str]) -> Callable[[Any], str]:
    """A `format_func` for options that are messages, or are mapped to messages. Any other shows as it is.

    `worded` would not do: a value from the address is plain text, and Streamlit drops one that reads as no option.
    """
    labels = options if isinstance(options, Mapping) else {option: option for option in options}
    texts = {option: worded(label) for option, label in labels.items()}
    return lambda option: texts.get(option, option)
