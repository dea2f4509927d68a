"""How a setting is declared."""

import dataclasses
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from evalcore.util.messages import message_in
from evalcore.view.kinds import Text
from evalcore.view.needs import Need

Group = Literal[
    "set-up", "view", "costs", "limits", "comparing", "wording", "grouping", "slicing", "ruling", "people", "sign-off"
]


class Who(IntEnum):
    """Those who look at an evaluation, from the most trusted to the least."""

    OWNER = 0
    READERS_WITH_ROWS = 1
    ALL_READERS = 2


@dataclass(frozen=True)
class Flag:
    """A setting's option on the command line, in a push and in the API.

    The `group` decides which commands take it. It has the setting's name unless it gives a `name` of its own.
    """

    group: Group
    metavar: str | None
    help: str
    name: str | None = None


@dataclass(frozen=True)
class Setting:
    """All that the rest of evalcore knows about one field of the view.

    Attributes:
        kind: Checks its value, and reads and writes it.
        label: Names it in a list of changes, where `unset` stands for its default.
        needs: What it needs in order to have an effect. Its option is refused without that.
        flag: Its option. Without one, only the pages set it.
        changed_by: The least trusted who may change it. All others get the owner's value.
        is_kept_by_project: Whether a project applies it to every run.
        is_in_json: Whether the JSON of an evaluation states it under its name, when it is not at its default.
    """

    kind: Text
    label: str
    needs: tuple[Need, ...]
    flag: Flag | None = None
    changed_by: Who = Who.OWNER
    is_kept_by_project: bool = True
    is_in_json: bool = True
    unset: str = message_in("setting", "none")

    def field(self, *, default: Any) -> Any:
        """Declares the setting as a field of the view."""
        return dataclasses.field(default=default, metadata={"setting": self})
