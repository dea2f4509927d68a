"""One line on how the files were read."""

from collections.abc import Sequence

from evalcore.data.roles import PREDICTED, Model, Roles
from evalcore.reading.joining import Aligned
from evalcore.tasks.predictions import Predictions
from evalcore.util.wording import listed, plural, quoted

_MOST_MODELS_NAMED = 3


def describe(roles: Roles, rows: Predictions, files: Sequence[Aligned]) -> str:
    if not roles.truth:
        columns = dict.fromkeys(model.prediction[0] for model in roles.models)
        return f"Read as {rows.describe()}, from {listed(columns, 3)}."
    truth = f"truth in {listed(roles.truth, 2)}"
    if len(files) > 1:
        truth += f" of {files[0].table.name}"
    parts = [truth, *_models(roles.models)]
    if roles.weight:
        parts.append(f"weights in {quoted(roles.weight)}")
    if roles.count:
        parts.append(f"counts in {quoted(roles.count)}")
    if roles.stacked:
        parts.append(f"{roles.stacked} files stacked")
    if keys := dict.fromkeys(left for file in files for left, _ in file.keys):
        parts.append(f"joined on {listed(keys)}")
    return f"Read as {rows.describe()}: {'; '.join(parts)}."


def _models(models: Sequence[Model]) -> list[str]:
    if len(models) == 1:
        return _outputs(models[0])
    phrases = [", ".join(_outputs(model)) for model in models]
    if len(set(phrases)) == 1:
        return [f"{phrases[0]} of each of {len(models)} files"]
    if len(models) > _MOST_MODELS_NAMED:
        return [*phrases[:_MOST_MODELS_NAMED], plural(len(models) - _MOST_MODELS_NAMED, "more model")]
    return phrases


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
