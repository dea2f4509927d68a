"""The ways in which input can fail, and remarks on input that did not."""

from dataclasses import dataclass


class InputError(ValueError):
    """The input cannot be used. The message gives the cause and the cure."""


class AmbiguousError(InputError):
    """The input has more than one reading, and the user must pick."""


@dataclass(frozen=True)
class Notice:
    """Something done to the input. `examples` holds values from single rows, so it can be withheld."""

    text: str
    examples: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.examples}".strip()
