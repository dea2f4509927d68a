"""Reading and working an AppTest by what a person would see."""

import html
import re


def text_of(app):
    assert not app.exception
    return html.unescape(re.sub("<[^>]*>", " ", " ".join(element.proto.body for element in app.get("html"))))


def cards_of(app):
    assert not app.exception
    return {metric.label: metric.value for metric in app.metric}


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def upload(app, *files):
    app.file_uploader[0].set_value([(name, content, "text/csv") for name, content in files])
    return app.run()
