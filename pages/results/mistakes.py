"""Which rows are wrong?"""

from evalcore.analysis.errors.reviews import reviewed_selection
from evalcore.present.sections.mistakes import suspects_sentence
from evalcore.present.tasks import presenter_of
from evalcore.ui.components import text, widgets
from evalcore.ui.forms import mistake_filters, picture_form, review_form
from evalcore.ui.panels import row_panel
from evalcore.ui.shell import frame, header
from evalcore.ui.state import session
from evalcore.util.messages import _

opened = frame.enter(keeps_draft=True)
opened.analysis(session.view_of(opened)).row_columns  # noqa: B018 (it refuses a link without rows)
analysis = header.show(opened)
reviews = row_panel.reviews_of(opened)

text.answer(presenter_of(analysis).mistakes_headline())
if opened.is_owner and picture_form.names_pictures(analysis):
    widgets.on_demand(_("Add the pictures, to see them here"), lambda: picture_form.show(opened), key="pictures")
listing, row_filter = mistake_filters.show(analysis, reviews)
if listing == mistake_filters.SUSPECTS:
    text.callout(suspects_sentence(analysis))
if listing == mistake_filters.REVIEWED:
    selection = reviewed_selection(analysis, reviews, row_filter)
else:
    selection = analysis.select(row_filter)
row_panel.show(opened, analysis, selection, mistake_filters.KEY)
if reviews:
    review_form.totals(analysis, reviews)
frame.finish(frame.MISTAKES, opened)
