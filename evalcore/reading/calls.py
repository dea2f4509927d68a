"""Calls as people write them after scikit-learn, as tables and options."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from evalcore.errors import InputError

Call = tuple[list[Any], dict[str, Any]]


@runtime_checkable
class Estimator(Protocol):
    """A fitted model or pipeline, as scikit-learn and its relatives make them."""

    def predict(self, inputs: Any, /) -> Any: ...


def positional(data: Any, arrays: Sequence[Any], options: dict[str, Any]) -> Call:
    if isinstance(data, Estimator):
        truth = arrays[1] if len(arrays) == 2 else options["truth"]
        if not 0 < len(arrays) < 3 or truth is None:
            raise InputError("Pass the model, its inputs and the truth, as in evaluate(model, X, y).")
        has_columns = hasattr(arrays[0], "columns") or (isinstance(arrays[0], np.ndarray) and arrays[0].ndim == 2)
        options = options | {"truth": truth} | _outputs_of(data, arrays[0], options["task"])
        if has_columns:
            return [arrays[0]], options
        is_text = np.ndim(arrays[0]) == 1 and isinstance(next(iter(arrays[0]), None), str)
        return ([{"text": list(arrays[0])}] if is_text else []), options | {"truth": np.asarray(truth)}
    if not arrays:
        return ([] if data is None else list(data) if isinstance(data, list | tuple) else [data]), options
    if len(arrays) > 1 or isinstance(data, str) or any(options[role] is not None for role in ("truth", "prediction")):
        raise InputError(
            "Pass the truth and the model's output, as in evaluate(y, proba), or name each by its keyword."
        )
    is_matrix = np.ndim(arrays[0]) == 2 and np.asarray(arrays[0]).dtype.kind == "f"
    return [], options | {"truth": data, "score" if is_matrix else "prediction": arrays[0]}


def _outputs_of(model: Any, inputs: Any, task: str | None) -> dict[str, Any]:
    import pandas as pd

    outputs, classes = {"prediction": np.asarray(model.predict(inputs))}, getattr(model, "classes_", None)
    if classes is None:
        return outputs | {"task": task or ("regression" if outputs["prediction"].dtype.kind == "f" else None)}
    method = next((name for name in ("predict_proba", "decision_function") if hasattr(model, name)), None)
    if method is None:
        return outputs
    scores = getattr(model, method)(inputs)
    if outputs["prediction"].ndim == 2:  # for each label a column, or else a matrix of its own
        scores = np.column_stack([part[:, -1] for part in scores]) if isinstance(scores, list) else scores
        return outputs | {"score": scores, "task": task or "multilabel"}
    if np.ndim(scores) == 1:
        return outputs | {"score": scores, "score_of": str(classes[1])}
    frame = pd.DataFrame(scores, columns=list(map(str, classes)))
    return outputs | {"score": frame.set_axis(inputs.index) if isinstance(inputs, pd.DataFrame) else frame}
