"""The ways in which input can fail, and remarks on input that did not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """What stopped the work. `evidence` gives the cause and the cure in words that suit a form as well as a terminal.

    `options` names those that would settle it, each with the values to choose from, or an example.
    """

    evidence: str
    options: Mapping[str, Sequence[str]]

    def for_command_line(self) -> str:
        flags = [
            f"--{name.replace('_', '-')} {value}".strip()
            for name, values in self.options.items()
            for value in values or [""]
        ]
        return f"{self.evidence.removesuffix('.')} ({' or '.join(flags)})." if flags else self.evidence


class InputError(ValueError):
    """The input cannot be used. The message gives the cause and the cure, and `question` holds them as data."""

    def __init__(self, evidence: str, /, **options: Sequence[str]) -> None:
        self.question = Question(evidence, options)
        super().__init__(self.question.for_command_line())


class AmbiguousError(InputError):
    """The input has more than one reading, and the user must pick."""


class WithheldError(InputError):
    """The answer would tell about single rows, and they are not shared."""


class UndefinedError(Exception):
    """A metric has no value on these rows. The message is the reason."""


@dataclass(frozen=True)
class Notice:
    """Something done to the input. `examples` holds values from single rows, so it can be withheld."""

    text: str
    examples: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.examples}".strip()
