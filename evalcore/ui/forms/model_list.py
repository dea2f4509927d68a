"""Adding, renaming and removing an evaluation's models."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from evalcore.data.roles import Model, Roles
from evalcore.errors import InputError
from evalcore.reading.joining import stem
from evalcore.server import identity
from evalcore.tables.vocabulary import meaning
from evalcore.ui.components import text
from evalcore.ui.shell import frame
from evalcore.ui.state import session, uploads
from evalcore.util.messages import _, message
from evalcore.workspace.access import Access
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store
from evalcore.workspace.upload import Upload


def add(opened: Access) -> None:
    name, sources = uploads.uploader(_("Add another model's predictions for the same rows"))
    if not sources:
        return
    draft = uploads.current()
    if draft is None or draft.name != name:
        saved = the_store().uploads(identity.visitor(), opened.id)
        roles = _named_after_files(opened.dataset.roles, saved)
        sources = [*(upload.source for upload in saved), *sources]
        draft = uploads.keep(Draft(name, sources, roles, opened.id, saved))
    is_new = not draft.is_asking
    if place := uploads.try_unasked(draft):
        uploads.let_go()
        frame.open_page(frame.COMPARE, place)
    if is_new and draft.has_question:
        frame.open_page(frame.COLUMNS)
    assert draft.problem is not None
    text.problem(draft.problem)


def _named_after_files(roles: Roles, saved: Sequence[Upload]) -> Roles:
    """Beside another model, a name such as “score” says nothing."""
    first = roles.models[0]
    name_meaning = meaning(first.name)
    if len(roles.models) > 1 or name_meaning.rest or name_meaning.role is None:
        return roles
    return replace(roles, models=(first.renamed(stem(saved[first.file].table)),))


def edit(opened: Access, page: str) -> None:
    models = opened.dataset.roles.models
    with st.form("model_names", border=False):
        remaining = {}
        for number, model in enumerate(models):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                key = f"model.{hash((opened.id, number, *opened.dataset.models))}"
                name = st.text_input(_("Model {number}", number=number + 1), model.name, 60, key, width=240).strip()
                if not st.checkbox(_("Remove"), key=f"{key}.remove"):
                    remaining[model.name] = model.renamed(name)
        if not st.form_submit_button(_("Save the models")):
            return
    try:
        place = _save(opened, remaining)
    except InputError as error:
        text.problem(error)
    else:
        frame.open_page(page, place)


def _save(opened: Access, remaining: dict[str, Model]) -> session.Place:
    """`remaining` holds the models by the names that they had."""
    models = list(remaining.values())
    names = {model.name for model in models}
    if not models:
        raise InputError(message("Keep at least one model. To remove them all, delete the evaluation in the Library."))
    if "" in names or len(names) < len(models):
        raise InputError(message("Give each model a name of its own."))
    saved = the_store().uploads(identity.visitor(), opened.id)
    draft = Draft("", [], opened.dataset.roles, opened.id, saved)
    return uploads.save(
        draft,
        list(draft.saved),
        replace(opened.dataset.roles, models=tuple(models)),
        lambda view: view.with_models({old: model.name for old, model in remaining.items()}),
    )
