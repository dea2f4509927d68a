"""Under a language that has no Latin letters, every Latin word on a page must come from the user's own files."""

import gettext
import html
import json
import re
import string

import pandas as pd
import pytest
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer
from streamlit.elements.lib.mutable_popover_container import PopoverContainer

from evalcore.analysis.privacy.audience import readers
from evalcore.examples import EXAMPLES
from evalcore.examples.weeks import weeks
from evalcore.present import cards
from evalcore.present.html import page_html
from evalcore.present.markdown import model_card
from evalcore.present.sections.report import report_section
from evalcore.reading.formats.source import Source
from evalcore.ui.components import widgets
from evalcore.util import messages
from evalcore.util.languages import speaking
from evalcore.workspace.access import Link, brief_html
from evalcore.workspace.ingest import load
from evalcore.workspace.projects.pushing import push
from tests import simulated, subscribers
from tests.app.screen import upload
from tests.saving import OWNER, save

PAGES = [f"results/{name}" for name in ("overview", "threshold", "mistakes", "slices", "compare", "share")]
# Names that every language keeps, and the titles that these tests give.
SAME_EVERYWHERE = {"evalcore", "english", "csv", "json", "python", "sql", "utf", "cp", "gb", "kb", "utc"}
SAME_EVERYWHERE |= {"tp", "fp", "fn", "tn", "roc", "test", "predictions"}
TEXT_FIELDS = ("label", "body", "help", "placeholder", "alt", "text", "options")
# The parts of a figure's or a script's data that nobody reads.
NO_WORDS = re.compile(
    r"(?i)colou?r|font|^(files|template|picture|config|id|chart|textposition|value|causes)$|(mode|anchor|format)$"
)


class PseudoLanguage(gettext.NullTranslations):
    def gettext(self, template):
        parts = string.Formatter().parse(template)
        return "".join(
            re.sub("[A-Za-z]", "文", text) + ("" if name is None else f"{{{name}}}") for text, name, *_ in parts
        )

    def pgettext(self, context, template):
        return self.gettext(template)

    def ngettext(self, one, many, size):
        return self.gettext(many)


@pytest.fixture(autouse=True)
def pseudo_language_with_all_folds_open(monkeypatch):
    monkeypatch.setattr(messages, "translations", lambda language: PseudoLanguage())
    # English stands beside a card's label on purpose.
    monkeypatch.setattr(cards, "_side_by_side", lambda label, english: label)
    monkeypatch.setattr(widgets, "term_in_english", lambda label: "")
    for fold in (ExpanderContainer, PopoverContainer):
        monkeypatch.setattr(fold, "open", property(lambda self: True, lambda self, value: None))


def visible(markup):
    markup = re.sub(r"(?s)<(script|style|small lang).*?</(script|style|small)>", " ", markup)
    described = re.findall(r'(?:alt|aria-label|data-name|data-loading)="([^"]*)"', markup)
    return [html.unescape(text) for text in (*re.split("<[^>]*>", markup), *described)]


def phrases_in(data):
    """In a figure's or a script's data, a single word in lower case is taken for a key."""
    if isinstance(data, dict):
        for key, value in data.items():
            if not NO_WORDS.search(key):
                yield from phrases_in(value)
    elif isinstance(data, list):
        for value in data:
            yield from phrases_in(value)
    elif isinstance(data, str) and re.search(r"\w \w|^[A-Z][a-z]|文", data):
        yield re.sub(r"<[^>]*>|%?\{[^}]*\}|\x1f\w+\x1f|&\w+;", " ", data)


def texts_of(element):
    proto = getattr(element, "proto", None)
    if element.type == "html":
        yield from visible(proto.body)
    elif element.type == "metric":
        yield from (proto.label, proto.body, proto.help)
    elif element.type == "plotly_chart":
        yield from phrases_in(json.loads(proto.spec))
    elif element.type == "bidi_component":
        yield from phrases_in(json.loads(proto.json or "null"))
    elif element.type in ("dataframe", "data_editor"):
        columns = json.loads(proto.columns or "{}")
        yield from (columns.get(name, {}).get("label") or name for name in element.value)
        yield from phrases_in(columns)
        yield from (cell for cell in element.value.to_numpy().ravel() if isinstance(cell, str))
    elif proto is not None:
        own = (
            getattr(proto, proto.WhichOneof("type"))
            if proto.DESCRIPTOR.name == "Block" and proto.WhichOneof("type")
            else proto
        )
        for name in filter(own.DESCRIPTOR.fields_by_name.__contains__, TEXT_FIELDS):
            value = getattr(own, name)
            yield from [value] if isinstance(value, str) else (getattr(one, "content", one) for one in value)


def words_of(*texts):
    return {
        word.casefold()
        for text in texts
        for word in re.findall("[A-Za-z]{2,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    }


def untranslated(texts, own_words):
    is_command = re.compile(r"evalcore (evaluate|push)|https?://|EVALCORE_").search
    cleaned = (
        re.sub(r":material/\w+:|[0-9a-f]{16,}|\(#\w+\)|^[\w-]{22}$", "", text) for text in texts if not is_command(text)
    )
    return {text.strip()[:200] for text in cleaned if words_of(text) - own_words - SAME_EVERYWHERE}


def on_screen(app):
    assert not app.exception
    return [
        text for part in (app.main, app._tree.children.get(3, ())) for element in part for text in texts_of(element)
    ]


def in_files(dataset, link):
    """The brief, the report with its rows, and the model card."""
    section, texts = report_section(readers(dataset, link.view, with_rows=True)), []
    with speaking("zh-TW"):
        for page in (brief_html(dataset, link), page_html("Test", section)):
            data = json.loads(re.search(r'id="report-data"[^>]*>(.*?)</script>', page)[1])
            texts += [*visible(page), *phrases_in(data)]
        return texts + model_card("Test", section).replace("\\", "").splitlines()


def example(name):
    return pd.read_csv(next(one.path for one in EXAMPLES if one.file == name)).head(4_000)


def ordinal():
    grades = ["low", "medium", "high"]
    table = subscribers.subscribers(subscribers.regression, "shift", size=2_000)
    return table.assign(**{name: pd.qcut(table[name], 3, grades) for name in ("actual", "prediction")})


def graded():
    table = subscribers.subscribers(size=2_000)
    return table.assign(correct=table.actual == (table.score > 0.5)).drop(columns=["actual", "score"])


def tagged():
    true = ["B-PER", "I-PER", "O", "B-LOC", "O"] * 60
    marked = ["B-PER", "O", "O", "B-PER", "B-LOC", *true[:15]] * 15
    return pd.DataFrame({"sentence_id": [n // 5 for n in range(300)], "word": "ab", "gold": true, "pred": marked})


COSTS = {"cost_fp": 2, "cost_fn": "bill", "target": ["recall>=0.9 by region", "fpr_gap<=0.1 by race"]}
CASES = {
    **{name: (make, {}) for name, make in simulated.TABLES.items()},
    **{name: (lambda name=name: example(name), {}) for name in ("loans.csv", "clinic.csv", "demand.csv", "digits.csv")},
    "people and costs": (lambda: subscribers.with_people(lift=1.2).eval("score_new = score ** 2"), COSTS),
    "ordinal": (ordinal, {"order": ("low", "medium", "high")}),
    "correctness": (graded, {}),
    "tagging": (tagged, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_no_page_has_untranslated_text(open_app, store, case):
    make, options = CASES[case]
    table = make()
    read = load([table], **options)
    id, own_words = save(store, table, roles=read.dataset.roles), words_of(table.to_csv(), *read.dataset.other_columns)
    link = store.share(OWNER, id, Link("Test", read.view))
    texts = in_files(store.open(OWNER, id).dataset, link)
    visits = [(page, {}) for page in (*PAGES, "data/columns", "data/library")]
    for page, choices in [*visits, ("results/slices", {"slices.tab": '"By group"'})]:
        texts += on_screen(open_app(page, state={"rule": True}, e=id, lang="zh-TW", **read.view.to_query(), **choices))
    texts += on_screen(open_app("results/overview", link=link.token, lang="zh-TW"))
    assert len(texts) > 500
    assert untranslated(texts, own_words) == set()


@pytest.mark.parametrize(
    "content",
    [
        "",
        "aa,bb\n1,0\n0,0\n1,1\n0,1\n1,1\n",
        "8,2\n1,9\n",
        "actual,predicted\n1,0\n0,1,1\n",
        "gold,response\n" + "ash,It is ash.\nelm,It is elm.\nyew,It is ash.\n" * 9,
        "Results\n\nactual;score\n" + "1;0,9\n0;0,2\n;0,4\n" * 9,
    ],
)
def test_nor_has_a_question_or_a_refusal(open_app, content):
    app = open_app(lang="zh-TW")
    texts = on_screen(app) + on_screen(upload(app, ("test.csv", content.encode())))
    assert untranslated(texts, words_of(content, "column")) == set()


def test_nor_has_a_project(open_app, store):
    own_words = set()
    for day, content in weeks().values():
        pushed = push(
            store,
            OWNER,
            [Source.from_bytes("test.csv", content)],
            {"project": "Test", "date": day},
            "",
            are_trusted=True,
        )
        own_words |= words_of(content.decode())
    id = re.search(r"e=([\w-]+)", pushed["url"])[1]
    texts = [
        text
        for page in ("data/history", "data/library", *PAGES)
        for text in on_screen(open_app(page, state={"rule": True}, e=id, lang="zh-TW"))
    ]
    assert untranslated(texts, own_words) == set()


def test_the_search_finds_text_that_is_glued():
    glued = messages.message("Recall") + " is low"
    with speaking("zh-TW"):
        assert untranslated([messages.worded(glued), messages._("Recall")], set()) == {"Recall is low"}
