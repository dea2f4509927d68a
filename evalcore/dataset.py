"""One or more models' predictions for the rows of one table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath

from evalcore.data.nouns import PLURALS
from evalcore.data.roles import NONE, Roles
from evalcore.data.split import Split
from evalcore.data.words import Words
from evalcore.errors import InputError
from evalcore.media.embedding import Embedding
from evalcore.media.pictures import Pictures
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.table import Table
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached_property
from evalcore.util.messages import derived, message, message_in
from evalcore.util.wording import amount, listed, quoted

_UNIT = message("unit")


@dataclass(frozen=True, eq=False)
class Dataset:
    """`table` holds every file's columns side by side, and `used` names those with a role.

    `reading` says in a line how the files were read. `unit` is the column of units, and `unit_noun` names one.
    `files` are the tables that it was made from, and `refill` reads them again for `completed`.
    """

    table: Table
    models: dict[str, Predictions]
    roles: Roles
    used: frozenset[str]
    reading: str
    split: Split | None = None
    unit: str | None = None
    unit_noun: str = _UNIT
    pictures: Pictures | None = None
    embedding: Embedding | None = None
    files: tuple[Table, ...] = ()
    refill: Callable[[], "Dataset"] | None = None

    @property
    def completed(self) -> "Dataset":
        """With the worst answer on each row that a model skipped, so that skipping hard rows meets no requirement."""
        return self._refilled or self

    @cached_property
    def _refilled(self) -> "Dataset | None":
        if self.refill is None or not any(rows.skipped for rows in self.models.values()):
            return None
        return self.refill()

    @property
    def is_long(self) -> bool:
        """Whether a column says which model made each row."""
        return self.roles.model_by not in (None, NONE)

    @property
    def unit_words(self) -> Words:
        if self.unit_noun in PLURALS:
            return Words(PLURALS[self.unit_noun])
        return Words(derived(Words.plural_of, self.unit_noun), singular=self.unit_noun)

    def count_of_units(self, size: int) -> str:
        words = self.unit_words
        return message_in(
            "units", "{count} {nouns}", count=amount(size), nouns=words.noun if size == 1 else words.nouns
        )

    @property
    def model_names(self) -> dict[str, str]:
        """Today's name for each name that a model has or had."""
        former = {old: model.name for model in self.roles.models for old in model.former_names if not self.is_long}
        return former | {name: name for name in self.models}

    @cached_property
    def other_columns(self) -> list[str]:
        """The columns without a role. A column of times is followed by one of its hours."""
        names = []
        for column in self.table:
            if column.name not in self.used and not isinstance(column, OpaqueColumn):
                names.append(column.name)
                if column.has_hours:
                    names.append(f"hour({column.name})")
        return [*names, *self.table.derived]

    def columns_of(self, name: str) -> set[str]:
        """The columns that hold just the truth, and this model's one answer and one score."""
        models = [model for model in self.roles.models if model.name == name or self.is_long]
        groups = [names for model in models if model.file == 0 for names in (model.prediction, model.scores)]
        lone = {names[0] for names in (self.roles.truth, *groups) if len(names) == 1}
        if self.roles.extract not in (None, NONE):  # the raw answer says more than the label taken from it
            lone -= {column for model in models for column in model.prediction}
        return lone | {f"{column} ({name})" for column in lone}

    def output_column(self, model: str, name: str) -> Column:
        """One of a model's own columns, which `table` may have renamed to tell it from another model's."""
        column = self.table.get(f"{name} ({model})") if len(self.models) > 1 or len(self.files) > 1 else None
        if column is None:
            file = next((one.file for one in self.roles.models if one.name == model), 0)
            stem = PurePath(self.files[file + max(self.roles.stacked - 1, 0)].name.removesuffix(".gz")).stem
            renamed = (self.table.get(f"{name} ({other})") for other in (stem, f"file {file + 1}") if file)
            column = next(filter(None, renamed), None) or self.table[name]
        return replace(column, name=name)

    def model(self, name: str | None) -> Predictions:
        if name is None:
            return next(iter(self.models.values()))
        if name not in self.models:
            raise InputError(
                message(
                    "There is no model {name}. The models are {models}.",
                    name=quoted(name),
                    models=listed(self.models, 10),
                )
            )
        return self.models[name]
