"""One or more models' predictions for the rows of one table."""

from dataclasses import dataclass

from evalcore.data.predictions import Predictions
from evalcore.data.roles import Roles
from evalcore.data.table import Table
from evalcore.errors import InputError
from evalcore.util.cache import cached_property
from evalcore.util.wording import listed, quoted


@dataclass(frozen=True, eq=False)
class Dataset:
    """`table` holds every file's columns side by side, and `used` names those with a role.

    `reading` says in a line how the files were read.
    """

    table: Table
    models: dict[str, Predictions]
    roles: Roles
    used: frozenset[str]
    reading: str

    @cached_property
    def other_columns(self) -> list[str]:
        """A column of times brings one of its hours."""
        others = [column for column in self.table if column.name not in self.used]
        return [name for c in others for name in (c.name, *[f"hour({c.name})"] * c.has_hours)]

    def model(self, name: str | None) -> Predictions:
        if name is None:
            return next(iter(self.models.values()))
        if name not in self.models:
            raise InputError(f"There is no model {quoted(name)}. The models are {listed(self.models, 10)}.")
        return self.models[name]
