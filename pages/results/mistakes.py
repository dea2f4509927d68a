"""Which rows are wrong?"""

from evalcore.analysis.reviews import reviewed_selection
from evalcore.present.findings import mistakes_headline
from evalcore.ui import frame, header, mistake_filters, review_form, row_panel, text

opened = frame.enter()
opened.disclosure.require_rows()
evaluation = header.show(opened)
reviews = row_panel.reviews_of(opened)

text.answer(mistakes_headline(evaluation))
listing, chosen = mistake_filters.show(evaluation, reviews)
if listing == mistake_filters.SUSPECTS:
    text.callout(
        "Suspects, not verdicts: rows are ranked by how far the model scores another label above the one given. "
        "Wrong labels gather near the top, among the model's confident mistakes."
    )
is_reviewed = listing == mistake_filters.REVIEWED
row_panel.show(
    opened,
    evaluation,
    reviewed_selection(evaluation, reviews, chosen) if is_reviewed else evaluation.select(chosen),
    mistake_filters.KEY,
)
if reviews:
    review_form.tally(evaluation, reviews)
frame.finish(frame.MISTAKES, opened)
