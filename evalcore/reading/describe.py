"""One line on how the files were read."""

from collections.abc import Sequence

from evalcore.data.roles import NONE, PREDICTED, Model, Roles
from evalcore.dataset import Dataset
from evalcore.reading.joining import Aligned
from evalcore.tables.column import Column
from evalcore.util.messages import message
from evalcore.util.wording import COMMA, SEMICOLON, counted, listed, quoted, separated

_MOST_MODELS_NAMED = 3


def describe(roles: Roles, files: Sequence[Aligned], dataset: Dataset, model_by: Sequence[Column]) -> str:
    """`roles` say what the `files` hold. The finished `dataset` adds its time, and the models named in `model_by`."""
    task, setup = dataset.model(None).describe(), _setup(dataset, model_by)
    if not roles.truth:
        columns = listed(dict.fromkeys(model.prediction[0] for model in roles.models), 3)
        return message("Read as {task}, from {sources}.", task=task, sources=_in_a_row([columns, *setup]))
    facts = [_truth(roles, files), *_models(roles.models), *_rows(roles, files), *setup]
    return message("Read as {task}: {facts}.", task=task, facts=_in_a_row(facts))


def _in_a_row(facts: list[str]) -> str:
    return separated(SEMICOLON, facts)


def _truth(roles: Roles, files: Sequence[Aligned]) -> str:
    columns = listed(roles.truth, 2)
    if len(files) > 1:
        return message("truth in {columns} of {file}", columns=columns, file=files[0].table.name)
    return message("truth in {columns}", columns=columns)


def _models(models: Sequence[Model]) -> list[str]:
    if len(models) == 1:
        return _outputs(models[0])
    phrases = [separated(COMMA, _outputs(model)) for model in models]
    if len(set(phrases)) == 1:
        return [message("{outputs} of each of {count} files", outputs=phrases[0], count=len(models))]
    if len(models) > _MOST_MODELS_NAMED:
        more = counted("{count} more model", "{count} more models", len(models) - _MOST_MODELS_NAMED)
        return [*phrases[:_MOST_MODELS_NAMED], more]
    return phrases


def _outputs(model: Model) -> list[str]:
    facts = [message("prediction in {columns}", columns=listed(model.prediction, 2))] if model.prediction else []
    if model.score_of == PREDICTED:
        facts.append(message("confidence in the predicted label in {column}", column=quoted(model.scores[0])))
    elif model.score_of is not None:
        facts.append(
            message("score for {name} in {column}", name=quoted(model.score_of), column=quoted(model.scores[0]))
        )
    elif model.scores:
        facts.append(message("scores in {columns}", columns=listed(model.scores, 2)))
    others = [name for _, name in model.quantiles if name not in model.prediction]
    if len(others) == 2:
        facts.append(message("its band in {columns}", columns=listed(others)))
    elif others:
        facts.append(message("quantiles in {columns}", columns=listed(others, 3)))
    return facts


def _rows(roles: Roles, files: Sequence[Aligned]) -> list[str]:
    facts = []
    if roles.weight:
        facts.append(message("weights in {column}", column=quoted(roles.weight)))
    if roles.count:
        facts.append(message("counts in {column}", column=quoted(roles.count)))
    if roles.stacked:
        facts.append(message("{count} files stacked", count=roles.stacked))
    if keys := dict.fromkeys(left for file in files for left, _ in file.keys):
        facts.append(message("joined on {columns}", columns=listed(keys)))
    return facts


def _setup(dataset: Dataset, model_by: Sequence[Column]) -> list[str]:
    roles, facts = dataset.roles, []
    if model_by:
        facts.append(
            counted(
                "{count} model named in {columns}",
                "{count} models named in {columns}",
                len(dataset.models),
                columns=listed(column.name for column in model_by),
            )
        )
    if roles.time is not None and roles.time != NONE:
        facts.append(message("time in {column}", column=quoted(dataset.table[roles.time].name)))
        if roles.series:
            facts.append(message("series in {columns}", columns=listed(roles.series)))
    return facts
