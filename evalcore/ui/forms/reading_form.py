"""The form that asks how to read the files, beside a preview of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from evalcore.data.roles import MOST_MODELS, NONE, PREDICTED, Model, Roles
from evalcore.errors import AmbiguousError, InputError, TooLargeError
from evalcore.options import OPTIONS
from evalcore.reading.experiment.stacking import arranged
from evalcore.reading.guessing.guess import is_graded
from evalcore.reading.guessing.target import TruthColumns, averages_classes, seeks_one_class
from evalcore.tables.table import Table
from evalcore.tasks import TASKS
from evalcore.ui.components import browser, text
from evalcore.ui.forms import forecast_form, reading_preview
from evalcore.ui.forms.file_form import file_options
from evalcore.ui.forms.label_form import label_rules
from evalcore.ui.forms.option_labels import NO_COLUMN, labelled
from evalcore.ui.shell import frame
from evalcore.ui.state import binding
from evalcore.ui.state.uploads import let_go, reading, save
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import counted, separated
from evalcore.workers.pool import CrashError
from evalcore.workspace.draft import Draft, best_guess
from evalcore.workspace.upload import Upload

_GUESS = message("Work it out")
_NOTHING = message_in("nothing chosen", "None")
_ONE_EACH = message_in("rows that a row stands for", "One")
_TASK_LABELS = {
    "binary": message_in("task", "binary"),
    "multiclass": message_in("task", "multiclass"),
    "multilabel": message_in("task", "multilabel"),
    "tagging": message_in("task", "tagging"),
    "regression": message_in("task", "regression"),
    "correctness": message_in("task", "correctness"),
}
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 12, 60
_MOST_ORDERED_CLASSES = 100  # they are put in order by hand
_MOST_LISTED_CLASSES = 1_000


def show(draft: Draft) -> None:
    problem_area = st.container()
    if isinstance(draft.problem, TooLargeError | CrashError) and draft.id is None:  # no choice in the form would help
        text.problem(draft.problem)
        st.button(_("Choose another file"), on_click=let_go)
        return
    left, right = st.columns([2, 3], gap="medium") if draft.unreadable is None else (st.container(), st.container())
    uploads = []
    with right:
        for number in range(len(draft.sources)):
            uploads.append(_file(draft, number))
    if all(uploads):
        with left:
            chosen, roles = _form(draft, [upload for upload in uploads if upload])
        with right:
            reading_preview.show([upload.table for upload in chosen], roles)
    with problem_area, st.container(key="problem", gap=None):
        if draft.problem is not None:
            text.problem(draft.problem, "warning" if draft.has_question else "error")
            if draft.unreadable is not None and draft.id is None and len(draft.sources) > 1:
                text.soft(_("To go on without that file, remove it from the list above."))
            # On a phone the control that caused it is a screen or two further down.
            browser.reveal("problem", "p", f"{draft.name} {st.session_state.get('form_tries')} {draft.problem}")


def _file(draft: Draft, number: int) -> Upload | None:
    preview = st.container(gap="xsmall")
    try:
        options = file_options(draft, number)
        with preview, reading(f"file{number}"):
            upload = draft.upload(number, options)
    except InputError as error:
        draft.problem, draft.unreadable = error.with_traceback(None), number
        return None
    if draft.unreadable == number:  # now put right
        draft.problem = draft.unreadable = None
    with preview:
        text.strong(separated(" · ", [upload.source.name, counted("{count} row", "{count} rows", len(upload.table))]))
        rows = np.arange(min(len(upload.table), _PREVIEW_ROWS))
        cells = {column.name: column.pick(rows).texts for column in upload.table.columns[:_PREVIEW_COLUMNS]}
        st.dataframe(
            pa.table(cells), hide_index=True, height=250 if len(rows) > 6 else "content", alt=_("The first rows")
        )
    return upload


def _form(draft: Draft, uploads: list[Upload]) -> tuple[list[Upload], Roles]:
    """Returns the files in their order, and the reading that the boxes now say."""
    uploads, roles, key = _file_layout(draft, uploads)
    tables = arranged([upload.table for upload in uploads], roles)
    key += str(hash(tuple(name for table in tables for name in table.names)))
    if (not roles.truth and not roles.task) or not set(roles.truth) <= set(tables[0].names):
        roles = best_guess(uploads, replace(roles, truth=(), models=()))
    truth = st.multiselect(
        worded(OPTIONS["truth"].label),
        tables[0].names,
        _among(roles.truth, tables[0].names),
        select_all=False,
        key=f"{key}.truth",
        placeholder=_("Choose options"),
        help=_(
            "One column, or one for each label. If the file only says whether each row was right, leave "
            "this empty, choose that column as the prediction, and correctness as the task."
        ),
    )
    models_area, task_area = st.container(), st.container(horizontal=True)
    # Every role stays, unless it is now the truth. The task starts again if the truth is of another kind.
    models_key = key + str([name for name in truth if _is_output(name, roles)])
    truth_classes = _classes(tables[0], truth, None)
    if tuple(truth) != roles.truth:
        is_same_kind = bool(truth) and truth_classes == _classes(tables[0], list(roles.truth), None)
        roles = _with_truth(uploads, replace(roles, task=roles.task if is_same_kind else None), tuple(truth))
    truth_key = f"{key}.{bool(truth)}.{hash(tuple(truth_classes))}"
    tasks = [name for name, task in TASKS.items() if task.variant_of is None]  # the rest have their own controls
    task = task_area.selectbox(
        worded(OPTIONS["task"].label),
        tasks,
        format_func=labelled(_TASK_LABELS),
        **_choice(tasks, roles.task, f"{truth_key}.task"),
    )
    classes = _classes(tables[0], truth, task)
    positive = None
    if len(classes) == 2 or seeks_one_class(task):
        positive = task_area.selectbox(
            worded(OPTIONS["positive"].label), classes, **_choice(classes, roles.positive, f"{key}.positive")
        )
    with models_area:
        models = _models(tables, roles, classes, models_key if draft.roles.models else key + str(truth))
    roles = replace(roles, models=models, task=task, positive=positive)
    if len(classes) <= 2:
        roles = replace(roles, order=())
    elif len(classes) <= _MOST_ORDERED_CLASSES:
        roles = forecast_form.order(replace(roles, time=None), classes, truth_key)
    if truth and not classes:
        roles = forecast_form.time(roles, tables[0].names, key, draft.asks("time", "series"))
    is_asked = draft.asks("map", "missing", "keep", "extract", "unanswered")
    suggested = draft.problem.question.options.get("map", ()) if draft.problem else ()
    roles = label_rules(roles, tables, classes, key, is_asked, suggested)
    weight, count = _weights(roles, tables[0], key)
    roles = _setup(roles, tables, key, draft.asks("split", "unit", "model_by"))
    if draft.moves_rows(uploads, roles):
        text.callout(
            _("These are other rows, so they are saved as a new evaluation. Reviews and links stay with the old.")
        )
    roles = replace(roles, weight=weight, count=count)
    if st.button(_("Show the results"), type="primary"):
        _save(draft, uploads, roles)
    return uploads, roles


def _setup(roles: Roles, tables: list[Table], key: str, is_asked: bool) -> Roles:
    columns = (name for table in tables for name in table.names)
    names = list(dict.fromkeys([NONE, *columns, *filter(None, [roles.embedding, roles.model_by])]))
    current = {name: getattr(roles, name) for name in ("split", "unit", "model_by", "embedding")}
    with st.expander(_("How the test was set up"), expanded=is_asked or any(current.values())):
        chosen: dict[str, Any] = {
            name: st.selectbox(
                worded(OPTIONS[name].label),
                names,
                format_func=labelled(NO_COLUMN),
                **_choice(names, value, f"{key}.{name}"),
            )
            for name, value in current.items()
        }
    return replace(roles, **chosen, only=roles.only if chosen["model_by"] == roles.model_by else ())


def _save(draft: Draft, uploads: list[Upload], roles: Roles) -> None:
    try:
        if not roles.truth and not is_graded([upload.table for upload in uploads], roles):
            raise AmbiguousError(message("Choose the column with the right answers."))
        # The form has the last word on the positive class.
        keeps_positive = averages_classes(roles.task)
        place = save(draft, uploads, roles, lambda view: view if keeps_positive else replace(view, positive=None))
    except InputError as error:
        draft.problem = error.with_traceback(None)
        st.session_state.form_tries = st.session_state.get("form_tries", 0) + 1
        st.rerun()
    frame.open_page(frame.OVERVIEW, place)


def _file_layout(draft: Draft, uploads: list[Upload]) -> tuple[list[Upload], Roles, str]:
    """Asks how several files fit together. Returns them in order, the roles, and the start of the next widgets' keys.

    The key changes with the layout, so that the widgets below start again.
    """
    roles, key = draft.roles, draft.name
    if len(uploads) < 2:
        return uploads, roles, key
    if not roles.tune_on:
        label = _("The files hold different rows: stack them")
        is_stacked = st.toggle(label, bool(roles.stacked), key=f"{key}.stacked")
        if is_stacked != bool(roles.stacked):
            roles, key = Roles(stacked=len(uploads) if is_stacked else 0), f"{key}.{is_stacked}"
    if roles.stacked:
        return uploads, roles, key

    names = [upload.source.name for upload in uploads]
    first = st.selectbox(
        worded(OPTIONS["truth_file"].label), range(len(names)), format_func=names.__getitem__, key=f"{key}.first"
    )
    if first:
        uploads = [uploads[first], *uploads[:first], *uploads[first + 1 :]]
        roles = Roles(truth_apart=True)
    ids = st.multiselect(
        worded(OPTIONS["id"].label),
        list(dict.fromkeys([*uploads[0].table.names, *roles.id, *draft.choices("id"), NONE])),
        roles.id,
        format_func=labelled(NO_COLUMN),
        placeholder=worded(_GUESS),
        accept_new_options=True,
        select_all=False,
        key=f"{key}.{first}.id",
        help=_("The id column. If the files name it differently, type both: id=key. With none, rows pair by position."),
    )
    return uploads, replace(roles, id=tuple(ids)), f"{key}.{first}"


def _weights(roles: Roles, table: Table, key: str) -> tuple[str | None, str | None]:
    """The columns of weights and of counts."""
    with st.expander(_("Weights and counts"), expanded=bool(roles.weight or roles.count)):
        names = list(dict.fromkeys([NONE, *table.names]))
        weight = st.selectbox(
            worded(OPTIONS["weight"].label),
            names,
            format_func=labelled(NO_COLUMN),
            **_choice(names, roles.weight, f"{key}.weight", _NOTHING),
        )
        count = st.selectbox(
            worded(OPTIONS["count"].label),
            names,
            format_func=labelled(NO_COLUMN),
            **_choice(names, roles.count, f"{key}.count", _ONE_EACH),
        )
    return weight, count


def _is_output(name: str, roles: Roles) -> bool:
    return any(model.file == 0 and name in (*model.prediction, *model.scores) for model in roles.models)


def _with_truth(uploads: list[Upload], roles: Roles, truth: tuple[str, ...]) -> Roles:
    def without_truth(model: Model) -> Model:
        taken = truth if model.file == 0 else ()
        prediction, scores = (tuple(n for n in names if n not in taken) for names in (model.prediction, model.scores))
        return replace(model, prediction=prediction, scores=scores)

    models = tuple(model for model in map(without_truth, roles.models) if model.prediction or model.scores)
    roles = replace(roles, truth=truth, models=models)
    if not truth or models:
        return roles
    guessed = best_guess(uploads, replace(roles, positive=None))
    return replace(guessed, positive=roles.positive or guessed.positive)


def _among(names: Sequence[str], options: Sequence[str]) -> list[str]:
    return [name for name in names if name in options]


def _choice(options: Sequence[str], value: str | None, key: str, placeholder: str = _GUESS) -> dict[str, Any]:
    """Arguments for a select box that starts on `value` and can still be cleared."""
    if key not in st.session_state or st.session_state[key] not in (None, *options):
        st.session_state[key] = value if value in options else None
    return {"index": None, "key": key, "placeholder": worded(placeholder), "persist_state": "session"}


def _classes(table: Table, truth: list[str], task: str | None) -> list[str]:
    with suppress(AmbiguousError, InputError):
        if truth:
            return TruthColumns([table[name] for name in truth], task).classes
    return []


def _models(tables: list[Table], roles: Roles, classes: list[str], key: str) -> tuple[Model, ...]:
    files_in_use = {model.file for model in roles.models}
    first_file = 1 if roles.truth_apart else 0
    models = [*roles.models, *(Model(file=n) for n in range(first_file, len(tables)) if n not in files_in_use)]
    area = st.container()
    count = st.session_state.setdefault(f"{key}.models", min(len(models), MOST_MODELS))
    with st.container(horizontal=True):
        for label, icon, new in ((_("Add a model"), "add", count + 1), (_("Remove the last"), "remove", count - 1)):
            if 1 <= new <= MOST_MODELS:
                resize = binding.action(st.session_state.update, {f"{key}.models": new})
                st.button(label, type="tertiary", icon=f":material/{icon}:", on_click=resize)
    while len(models) < count:
        models.append(Model(file=len(tables) - 1))
    with area:
        return tuple(_model(model, tables, classes, f"{key}.{n}", count > 1) for n, model in enumerate(models[:count]))


def _model(model: Model, tables: list[Table], classes: list[str], key: str, is_named: bool) -> Model:
    with st.container(border=is_named or len(tables) > 1):
        with st.container(horizontal=True):
            name = ""
            if is_named:
                name = st.text_input(_("Model name"), model.name, max_chars=60, key=f"{key}.name").strip()
            file = model.file
            if len(tables) > 1:
                file = st.selectbox(
                    _("In the file"), range(len(tables)), file, format_func=lambda n: tables[n].name, key=f"{key}.file"
                )
        names, key = tables[file].names, f"{key}.{file}"
        prediction = st.multiselect(
            worded(OPTIONS["prediction"].label),
            names,
            _among(model.prediction, names),
            placeholder=worded(_NOTHING),
            select_all=False,
            key=f"{key}.prediction",
        )
        scores = st.multiselect(
            worded(OPTIONS["score"].label),
            names,
            _among(model.scores, names),
            placeholder=worded(_NOTHING),
            key=f"{key}.scores",
        )
        score_of = None
        if len(scores) == 1 and classes:
            options = [*classes[:_MOST_LISTED_CLASSES], PREDICTED]
            labels = {option: message("class {label}", label=option) for option in options}
            labels[PREDICTED] = message("whichever label was predicted")
            current = model.score_of if tuple(scores) == model.scores else None
            score_of = st.selectbox(
                worded(OPTIONS["score_of"].label),
                options,
                format_func=labelled(labels),
                **_choice(options, current, f"{key}.{scores}.of"),
            )
        quantiles = () if classes else forecast_form.quantiles(model, names, key)
    if not is_named and (tuple(prediction), tuple(scores)) == (model.prediction, model.scores):
        name = model.name  # thresholds are kept under it
    is_same = (file, tuple(prediction), tuple(scores)) == (model.file, model.prediction, model.scores)
    named = model.renamed(name) if is_same else Model(name)
    return replace(
        named, file=file, prediction=tuple(prediction), scores=tuple(scores), score_of=score_of, quantiles=quantiles
    )
