"""Sending the result on: a link, or a file."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from evalcore.analysis.privacy.audience import readers
from evalcore.present.blocks import Section
from evalcore.present.html import page_html
from evalcore.present.markdown import model_card
from evalcore.present.sections.report import report_section
from evalcore.server import identity
from evalcore.ui.components import text, widgets
from evalcore.ui.forms import brief_form, model_list, sharing
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding, session
from evalcore.util.messages import _
from evalcore.workspace.store import the_store

opened = frame.enter(as_owner=True)
analysis = header.show(opened)

text.answer(
    _(
        "Send exactly what you see, with every setting that you have made. Others can explore it, and change nothing "
        "of yours."
    )
)
if sharing.is_local_only():
    text.callout(
        _(
            "This address works only on this computer, so others cannot open a link to it. Send the report instead, "
            "or put evalcore on a server, as docs/deployment.md describes."
        ),
        "warning",
    )
if session.project() is not None:
    text.soft(_("A link made here stays on this run. The History page has one that always shows the latest."))
links = the_store().links(identity.visitor(), opened.id)
left, right = st.columns([3, 2], gap="medium")
with left:
    title = st.text_input(_("Title"), max_chars=200, **binding.to_choice("share.title", opened.title, str))
    title = title.strip() or opened.title
    tied = binding.to_choice("share.note", "", str)
    hint = _("What should they take from it?")
    note = st.text_area(_("Note for the reader"), max_chars=2_000, height=68, placeholder=hint, **tied).strip()
    columns = sharing.columns_to_share(analysis, links)
    view = analysis.view
    widgets.on_demand(_("Sections and tables"), partial(brief_form.contents, analysis, columns), key="brief_contents")
    widgets.on_demand(
        _("Readable names and a currency"), partial(brief_form.names, analysis, columns), key="brief_names"
    )
    widgets.on_demand(_("The models' names"), partial(model_list.edit, opened, frame.SHARE), key="brief_models")
    widgets.on_demand(_("Purpose, limits and signatures"), partial(brief_form.sign_off, view), key="brief_sign_off")
    with st.container(border=True):
        st.header(_("A link"), anchor=False)
        link = sharing.new_link(opened, view, title, note, columns)
    sharing.links(the_store().links(identity.visitor(), opened.id), the_store().revoke, opened.id)
    with st.container(border=True):
        st.header(_("A report"), anchor=False)
        st.write(_("One HTML file with the summary and the charts. It needs no network, and prints on two pages."))
        with_rows = st.toggle(_("Include the worst rows"), **binding.to_choice("share.worst_rows", False, bool))

        def report(write: Callable[[str, Section], str]) -> str:
            audience = readers(opened.dataset, view, with_rows=with_rows, columns=columns)
            return write(title, report_section(audience, note))

        with st.container(horizontal=True):
            widgets.download(_("Download the report"), partial(report, page_html), "report.html", key="report")
            widgets.download(_("Model card (Markdown)"), partial(report, model_card), "model-card.md", key="model_card")
with right:
    sharing.preview(opened, link)
