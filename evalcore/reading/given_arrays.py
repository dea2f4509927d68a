"""Arrays that are passed in place of the names of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalcore.errors import InputError
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions
from evalcore.tables.table import Table
from evalcore.util.wording import counted

_GIVEN = "given "  # before an array's name, if the table has a column like it
_OUTPUTS = ("prediction", "score")
_SINGLE_COLUMNS = ("weight", "count", "unit", "embedding", "by")


def _is_array(value: Any) -> bool:
    return not isinstance(value, str) and hasattr(value, "__len__")


def _is_column(value: Any, rows: int | None) -> bool:
    """Beside a table, a few distinct texts name its columns."""
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        return True
    if not _is_array(value):
        return False
    return len(value) == rows or not all(isinstance(name, str) for name in value) or len(set(value)) < len(value)


def with_arrays(data: Sequence[Any], options: dict[str, Any]) -> list[Any]:
    """The `data`, with the arrays among the `options` as columns. The options are changed to name those."""
    roles = [role for role in ("truth", *_OUTPUTS, *_SINGLE_COLUMNS) if role in options]
    inputs = data[0] if len(data) == 1 else None
    rows = getattr(inputs, "shape", [None])[0]
    arrays = {role: options[role] for role in roles if not data or _is_column(options[role], rows)}
    if not data and ("truth" not in options or any(isinstance(options[role], str) for role in roles)):
        raise InputError("Pass a path or a table, or else arrays for truth and for prediction or score.")
    if not arrays:
        return list(data)
    if len(data) > 1:
        raise InputError("Arrays can go with only one table. Put them in its columns.")
    table = read_table(_as_table(inputs), FileOptions()) if data else None
    columns, models = {}, dict[str, list[str]]()
    for role, values in arrays.items():
        if role in _OUTPUTS and isinstance(values, Mapping):
            del options[role]
            for model, output in values.items():
                name = _free_name(f"{role} {model}".replace(",", " ").replace("=", " "), table)
                columns[name] = output
                models.setdefault(str(model), []).append(_pattern(name, output))
        else:
            name = _free_name(str(getattr(values, "name", None) or "group") if role == "by" else role, table)
            columns[name] = values
            options[role] = name if role in _SINGLE_COLUMNS else _pattern(name, values)
    outputs = [role for role in _OUTPUTS if role in options]
    if table is not None and len(outputs) == 1 and outputs[0] in arrays and "model" not in options:
        models[outputs[0]] = [options.pop(outputs[0])]  # so that no column of the inputs joins it as the other output
    if models:
        options["model"] = [f"{model}={','.join(names)}" for model, names in models.items()]
    return [columns if table is None else _joined(table, inputs, columns)]


def _as_table(inputs: Any) -> Any:
    """A bare matrix of inputs gets the names that scikit-learn gives them."""
    if getattr(inputs, "ndim", None) != 2 or hasattr(inputs, "columns"):
        return inputs
    return {f"x{place}": inputs[:, place] for place in range(inputs.shape[1])}


def _free_name(name: str, table: Table | None) -> str:
    taken = table is not None and any(other.startswith(name) for other in table.names)
    return _GIVEN + name if taken else name


def _pattern(name: str, values: Any) -> str:
    """A matrix spreads into score[0], score[1] and so on, and a frame into score.cat and score.dog."""
    if hasattr(values, "columns"):
        return f"{name}.*" if len(values.columns) > 1 else name
    return f"{name}*" if _is_array(values) and _is_array(next(iter(values), None)) else name


def _joined(table: Table, inputs: Any, arrays: dict[str, Any]) -> Table:
    """A Series is paired with a data frame by its index, as pandas would pair them."""
    for name, values in arrays.items():
        if len(values) != len(table):
            size = counted("{count} row", "{count} rows", len(table))
            raise InputError(f"The table has {size}, and {name.removeprefix(_GIVEN)} has {len(values):,}.")
    first = {"the table": inputs.iloc[:, 0]} if hasattr(inputs, "iloc") and inputs.ndim == 2 else {}
    added = read_table(first | arrays, FileOptions())
    return replace(table, columns=(*table.columns, *(column for column in added if column.name not in first)))
