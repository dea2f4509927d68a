"""Every message has its translation, and one result is worded in either language."""

import ast
import gzip
import pickle
import subprocess
import sys
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po

import evalcore
from evalcore.cli import main
from evalcore.errors import Notice
from evalcore.present.findings import findings
from evalcore.util.languages import ENGLISH, LANGUAGES, locale_of, preferred, speaking
from evalcore.util.messages import message, worded
from evalcore.util.wording import joined, listed
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.store import Store
from tests import subscribers
from tests.saving import OWNER, STRANGER, save

ROOT = Path(__file__).parent.parent
PLACE_OF_TEMPLATE = {"_": 0, "message": 0, "counted": 0, "message_in": 1}


def catalogue(path):
    with path.open("rb") as file:
        return read_po(file)


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def places(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


@pytest.fixture(scope="module")
def in_the_source(tmp_path_factory):
    template = tmp_path_factory.mktemp("messages") / "messages.pot"
    extract = [sys.executable, "-m", "babel.messages.frontend", "-q", "extract", "-F", "pyproject.toml"]
    subprocess.run([*extract, "-o", template, "."], cwd=ROOT, check=True, capture_output=True)
    return {(entry.context, forms(entry.id)[0]) for entry in catalogue(template) if entry.id}


@pytest.mark.parametrize("language", LANGUAGES.keys() - {ENGLISH})
def test_every_message_has_its_translation_with_the_same_places(language, in_the_source):
    entries = [entry for entry in catalogue(ROOT / "evalcore" / "locale" / f"{locale_of(language)}.po") if entry.id]
    assert {(entry.context, forms(entry.id)[0]) for entry in entries} == in_the_source, "run make messages"
    assert [entry.id for entry in entries if entry.fuzzy or not all(forms(entry.string))] == []
    assert [entry.id for entry in entries if places(forms(entry.string)[-1]) != places(forms(entry.id)[-1])] == []


def test_babel_finds_every_message(in_the_source):
    """It misses a template that is no literal, and some that lie inside another's call."""
    found, missed = {template for _, template in in_the_source}, []
    for path in (path for folder in ("evalcore", "pages") for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if path.name != "messages.py" else ():
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in PLACE_OF_TEMPLATE:
                template = node.args[PLACE_OF_TEMPLATE[node.func.id]]
                if getattr(template, "value", None) not in found:
                    missed.append(f"{path.name}:{node.lineno}")
    assert missed == []


def test_one_result_serves_both_languages():
    first = findings(evalcore.evaluate(subscribers.subscribers(fault="shift")).analysis)[0].sentence
    with speaking("zh-TW"):
        chinese = worded(pickle.loads(pickle.dumps(first)))
    assert "模型" in chinese and "model" not in chinese
    assert "the model" in worded(first)


def test_users_text_is_no_template_and_is_not_translated():
    with speaking("zh-TW"):
        assert worded(joined(["MAE", "MSE", "RMSE"])) == "MAE、MSE 和 RMSE"
        assert worded(listed(["{count}", "Precision", "甲 乙"])) == "「{count}」、「Precision」和「甲 乙」"


@pytest.mark.parametrize(("label", "chinese"), [("cat", "答案是 cat"), ("貓", "答案是貓")])
def test_chinese_takes_a_space_only_beside_latin_letters(label, chinese):
    with speaking("zh-TW"):
        assert worded(message("Truly {label}", label=label)) == chinese


def test_a_stored_notice_keeps_its_languages_and_an_older_one_opens():
    with speaking("zh-TW"):
        assert worded(Notice.from_stored(Notice(message("Precision")).to_stored()).text) == "精確率"
        assert worded(Notice.from_stored({"text": "Skipped 1 line."}).text) == "Skipped 1 line."


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("zh-TW,zh;q=0.9,en;q=0.8", "zh-TW"),
        ("zh-HK", "zh-TW"),
        ("zh-Hant", "zh-TW"),
        ("ja,zh-tw;q=0.8", "zh-TW"),
        ("en-GB,zh-TW;q=0.8", "en"),
        ("zh-CN,zh;q=0.9", "en"),
        ("*, ../../x", "en"),
        ("", "en"),
    ],
)
def test_the_language_follows_the_browser(header, language):
    assert preferred(header) == language


def test_a_link_has_its_brief_ready_in_each_language(tmp_path):
    store = Store(tmp_path)
    token = store.share(OWNER, save(store, subscribers.subscribers(size=500)), Link("Title", View())).token
    with speaking("zh-TW"):
        chinese = gzip.decompress(store.brief(STRANGER, token)).decode()
    assert '<html lang="zh-TW">' in chinese and "精確率" in chinese
    assert "精確率" not in gzip.decompress(store.brief(STRANGER, token)).decode()


def test_a_report_and_a_push_take_a_language_and_the_terminal_stays_english(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    subscribers.subscribers(size=500).to_csv("a.csv", index=False)
    for name in ("report.html", "card.md"):
        assert main(["report", "a.csv", "-o", name, "--language", "zh-TW"]) == 0
        assert "召回率" in (tmp_path / name).read_text("utf-8")
    assert main(["push", "a.csv", "--project", "p", "--link", "--language", "zh-TW"]) == 0
    printed = capsys.readouterr()
    assert printed.out.count("&lang=zh-TW") == 2
    assert "Read as binary" in printed.err
    with pytest.raises(evalcore.InputError, match="zh-TW"):
        evalcore.report(evalcore.evaluate("a.csv"), "report.html", language="de")
