"""The one link to a project."""

from functools import partial

import streamlit as st

from evalcore.errors import InputError
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.forms import sharing
from evalcore.util.messages import _
from evalcore.util.wording import separated
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.projects import links
from evalcore.workspace.projects.history import analysis_of
from evalcore.workspace.projects.registry import Project
from evalcore.workspace.store import the_store


def show(project: Project) -> None:
    st.write(
        _(
            "It shows the latest run's brief and the trend, with no single row, and only these columns. It keeps the "
            "project's filter of today."
        )
    )
    if sharing.is_local_only():
        text.callout(_("This address works only on this computer, so others cannot open a link to it."), "warning")
    columns = sharing.columns_to_share(analysis_of(links.latest(the_store(), project), project.view))
    note = st.text_area(_("Note for the reader"), max_chars=2_000, height=68).strip()
    link = Link(project.name, View(), note, columns, sharing.expiry(), sharing.needs_sign_in())
    if st.button(_("Create a link"), type="primary", icon=":material/link:"):
        try:
            with st.spinner(_("Writing the brief…")):
                links.share(the_store(), identity.visitor(), project.id, link)
        except InputError as error:
            text.problem(error)
    remarks = [*links.withheld(the_store(), project), *links.remarks_on_rows(the_store(), project, project.view)]
    text.callout(separated("\n", remarks), "warning")
    sharing.links(links.links(the_store(), project), partial(links.revoke, the_store()), project.id)
