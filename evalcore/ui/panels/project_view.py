"""The offer to make the view of one run the project's."""

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.present.view_changes import view_changes
from evalcore.ui.components import text
from evalcore.ui.state import binding, session
from evalcore.util.messages import _
from evalcore.util.wording import separated
from evalcore.workspace.projects.links import remarks_on_rows
from evalcore.workspace.projects.registry import Project, the_projects
from evalcore.workspace.store import the_store


def offer(project: Project, analysis: Analysis) -> None:
    """Exploring a run changes nothing for its project until the owner says so."""
    view = analysis.view.for_any_run(analysis.original.name)
    if view == project.view.with_models(analysis.dataset.model_names):
        return
    opening = _("This view differs from the project's. Using it changes these for every run, past and future:")
    lines = [opening, *view_changes(project.view, view), *remarks_on_rows(the_store(), project, view)]
    # The click saves the view that was listed, and nothing that has been typed since.
    keep = binding.action(session.attempt, the_projects().set_view, project.id, view)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.callout(separated("\n", lines))
        st.button(_("Use it for the project"), on_click=keep)
        st.button(_("Back to the project's"), on_click=binding.action(session.update, lambda _view: project.view))
