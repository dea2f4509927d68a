"""Which column means what."""

from dataclasses import asdict, dataclass, replace
from typing import Any

NONE = "none"
PREDICTED = "predicted"
MOST_MODELS = 200


@dataclass(frozen=True)
class Model:
    """One model's columns in file number `file`. `score_of` is the class that a lone score describes, or PREDICTED.

    `former_names` keep older addresses working. `quantiles` pairs levels with columns; the ends of a band whose level
    is not known stand at 0 and 1.
    """

    name: str = ""
    file: int = 0
    prediction: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    score_of: str | None = None
    former_names: tuple[str, ...] = ()
    quantiles: tuple[tuple[float, str], ...] = ()

    def renamed(self, name: str) -> "Model":
        former = dict.fromkeys((*self.former_names, self.name))
        return replace(self, name=name, former_names=tuple(old for old in former if old not in (name, "")))


@dataclass(frozen=True)
class Roles:
    """How to read a set of files. What is left empty is guessed, and a dataset keeps the completed form.

    The truth, weight and count lie in the first file; `truth_apart` says that no model does. `label_map` renames
    labels and assigns score columns to classes. `missing` and `keep` overrule the rule for words such as NA.
    For a column, and for `extract`, NONE says that there is none, where None leaves the question open.
    The first `stacked` files are one table, and count as file 0; with `tune_on`, the last of them holds validation
    rows. With `model_by`, the one model's columns hold those of several, of which `only` may name some. `runs` are
    the columns of seeds and folds. `picture` is the column that names or holds each row's picture. `order` lists
    ordered classes from low to high. A forecast has a `time`, and may have `series` and a `cutoff`.
    `former_answers` held the truth or a model's output under an earlier reading.
    """

    truth: tuple[str, ...] = ()
    models: tuple[Model, ...] = ()
    truth_apart: bool = False
    id: tuple[str, ...] = ()
    task: str | None = None
    positive: str | None = None
    weight: str | None = None
    count: str | None = None
    label_map: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    match_case: bool = False
    unanswered: str | None = None
    extract: str | None = None
    stacked: int = 0
    tune_on: bool = False
    split: str | None = None
    unit: str | None = None
    model_by: str | None = None
    only: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    picture: str | None = None
    embedding: str | None = None
    order: tuple[str, ...] = ()
    time: str | None = None
    series: tuple[str, ...] = ()
    cutoff: str | None = None
    season: int | None = None
    former_answers: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Roles":
        models = tuple(Model(**_frozen(model)) for model in stored["models"])
        return cls(**_frozen(stored) | {"models": models})


def _frozen(value: Any) -> Any:
    """JSON's lists as tuples, at any depth."""
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
