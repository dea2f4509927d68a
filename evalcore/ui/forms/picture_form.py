"""Adding the pictures that a column names."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.media.album import is_picture
from evalcore.server import identity
from evalcore.ui.shell import frame
from evalcore.ui.state import uploads
from evalcore.util.messages import _, message, worded
from evalcore.util.wording import counted
from evalcore.workspace.access import Access
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store

_MOST_COLUMNS_CHECKED = 60  # this is asked on every run of the page


def names_pictures(analysis: Analysis) -> bool:
    columns = (analysis.dataset.table[name] for name in analysis.dataset.table.names[:_MOST_COLUMNS_CHECKED])
    return analysis.dataset.pictures is None and any(is_picture(column.text(0)) for column in columns)


def show(opened: Access) -> None:
    is_folder = st.toggle(_("They lie in a folder, and not in a zip archive"))
    name, sources = uploads.uploader(_("The pictures"), is_folder=is_folder)
    sources = [source for source in sources if not is_folder or is_picture(source.name)]
    label = counted("Add {count} file", "Add {count} files", len(sources))
    if not sources or not st.button(worded(label), type="primary"):
        return
    saved = the_store().uploads(identity.visitor(), opened.id)
    roles = replace(opened.dataset.roles, picture=None)
    draft = Draft(name, [*(upload.source for upload in saved), *sources], roles, opened.id, saved)
    if len(draft.sources) > len(draft.saved):
        raise InputError(message("That is no picture, and no zip archive of pictures."))
    frame.open_page(frame.MISTAKES, uploads.save(draft, list(draft.saved), roles, lambda view: view))
