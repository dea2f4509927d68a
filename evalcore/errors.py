"""The ways in which input can fail, and remarks on input that did not."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from evalcore.util.messages import from_stored, message, to_stored
from evalcore.util.wording import sentences

TALLY = message(
    "To evaluate any number of rows, count them where they are with evalcore.tally(…) in Python, and bring that "
    "small table instead."
)
ONLY_METRICS = message(
    "The file seems to hold finished metrics, and no predictions. Export a row for each case, with its right answer "
    "and the model's, or a confusion matrix."
)
_AND_THEN = message("With the first of these, there is one more doubt.")


def flag_of(option: str) -> str:
    return f"--{option.replace('_', '-')}"


@dataclass(frozen=True)
class Question:
    """What stopped the work. `evidence` gives the cause and the cure in words that suit a form as well as a terminal.

    `options` names those that would settle it, each with the values to choose from, or an example. The
    values of `map` go together. `further` holds what else is in doubt once the first choice is taken.
    """

    evidence: str
    options: Mapping[str, Sequence[str]]
    further: tuple["Question", ...] = ()

    @property
    def whole_evidence(self) -> str:
        return sentences(self.evidence, *(sentences(_AND_THEN, question.evidence) for question in self.further))

    def choices(self, option: str) -> Sequence[str] | None:
        """None if no part of the question is about this option."""
        return next((one.options[option] for one in (self, *self.further) if option in one.options), None)

    def for_command_line(self) -> str:
        return f" {_AND_THEN} ".join(question._with_flags() for question in (self, *self.further))

    def _with_flags(self) -> str:
        alternatives = []
        for name, values in self.options.items():
            flag = flag_of(name)
            written = [f"{flag} {shlex.quote(value)}" for value in values]
            if not written:
                alternatives.append(flag)
            elif name == "map":
                alternatives.append(" ".join(written))
            else:
                alternatives += written
        if not alternatives:
            return self.evidence
        return f"{self.evidence.removesuffix('.')} ({' or '.join(alternatives)})."


class InputError(ValueError):
    """The input cannot be used. The message gives the cause and the cure, and `question` holds them as data."""

    def __init__(self, evidence: str, /, **options: Sequence[str]) -> None:
        self.question = Question(evidence, options)
        super().__init__(self.question.for_command_line())

    def bare(self) -> Self:
        """A copy to keep. The traceback and the cause would hold on to the files that were being read."""
        return self.asking(self.question)

    def asking(self, question: Question) -> Self:
        error = type(self)(question.evidence, **question.options)
        error.question, error.args = question, (question.for_command_line(),)
        return error


class TooLargeError(InputError):
    """The data would take more memory or time than it may."""

    def __init__(self, evidence: str, /, **options: Sequence[str]) -> None:
        super().__init__(evidence if TALLY in evidence else sentences(evidence, TALLY), **options)


class ServerError(InputError):
    """The server failed, and the input is not at fault. Another try may work, so this is never kept as a result."""


class AmbiguousError(InputError):
    """The input has more than one reading, and the user must pick."""


class WithheldError(InputError):
    """The answer would tell about single rows, and they are not shared."""


class GateError(Exception):
    """A pushed run fails a requirement. `address` is what the push would have returned."""

    def __init__(self, message: str, address: str = "") -> None:
        super().__init__(message)
        self.address = address


class UndefinedError(Exception):
    """A metric has no value on these rows. The message is the reason."""


@dataclass(frozen=True)
class Notice:
    """Something done to the input. `examples` holds values from single rows, so it can be withheld.

    A warning stands with the opening summary.
    """

    text: str
    examples: str = ""
    is_warning: bool = False

    @property
    def whole(self) -> str:
        return sentences(self.text, self.examples)

    def __str__(self) -> str:
        return self.whole

    def to_stored(self) -> dict[str, Any]:
        return {"text": to_stored(self.text), "examples": to_stored(self.examples), "is_warning": self.is_warning}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        text, examples = from_stored(stored["text"]), from_stored(stored.get("examples", ""))
        return cls(text, examples, stored.get("is_warning", False))
