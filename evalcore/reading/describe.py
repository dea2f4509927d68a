"""One line on how the files were read."""

from collections.abc import Sequence

from evalcore.data.roles import PREDICTED, Model, Roles
from evalcore.reading.joining import Aligned
from evalcore.tasks.predictions import Predictions
from evalcore.util.wording import listed, plural, quoted


def describe(roles: Roles, rows: Predictions, files: Sequence[Aligned]) -> str:
    parts = [f"truth in {listed(roles.truth, 2)}" + (f" of {files[0].table.name}" if len(files) > 1 else "")]
    if not roles.truth:
        columns = dict.fromkeys(model.prediction[0] for model in roles.models)
        return f"Read as {rows.describe()}, from {listed(columns, 3)}."
    if len(roles.models) == 1:
        parts += _outputs(roles.models[0])
    else:
        each = [_outputs(model) for model in roles.models]
        if all(outputs == each[0] for outputs in each):
            parts.append(f"{', '.join(each[0])} of each of {len(each)} files")
        else:
            parts += [", ".join(outputs) for outputs in each[:3]] + [plural(len(each) - 3, "more model")] * (
                len(each) > 3
            )
    parts += [
        f"{role} in {quoted(name)}" for role, name in (("weights", roles.weight), ("counts", roles.count)) if name
    ]
    parts += [f"{roles.stacked} files stacked"] * bool(roles.stacked)
    if keys := dict.fromkeys(left for file in files for left, _ in file.keys):
        parts.append(f"joined on {listed(keys)}")
    return f"Read as {rows.describe()}: {'; '.join(parts)}."


def _outputs(model: Model) -> list[str]:
    parts = [f"prediction in {listed(model.prediction, 2)}"] if model.prediction else []
    if model.score_of == PREDICTED:
        parts.append(f"confidence in the predicted label in {quoted(model.scores[0])}")
    elif model.score_of is not None:
        parts.append(f"score for {quoted(model.score_of)} in {quoted(model.scores[0])}")
    elif model.scores:
        parts.append(f"scores in {listed(model.scores, 2)}")
    if others := [name for _, name in model.quantiles if name not in model.prediction]:
        parts.append(f"{'its band' if len(others) == 2 else 'quantiles'} in {listed(others, 3)}")
    return parts
