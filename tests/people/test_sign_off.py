"""What a brief says to a committee."""

import hashlib
import json
import re
import shlex

import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from evalcore.data.words import Words
from evalcore.present.command import command
from evalcore.workspace.access import Link, brief_html
from evalcore.workspace.ingest import load
from tests import subscribers
from tests.subscribers import with_people


def text_of(html):
    return " ".join(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL).split())


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_people(lift=1.2).to_csv("march.csv", index=False)
    return tmp_path / "march.csv"


@pytest.mark.parametrize("name", ["card.md", "report.html"])
def test_the_sign_off_says_what_it_is_for_and_where_it_came_from(file, name):
    words = ["--purpose", "Offers <b>a discount</b>", "--limits", "One month only", "--model-version", "7"]
    assert main(["report", "march.csv", "-o", name, *words, "--signer", "Head of risk", "--threshold", "0.3"]) == 0
    written = file.with_name(name).read_text()
    text = text_of(written) if name.endswith("html") else written.replace("\\", "")
    assert "<b>a discount" not in written
    for part in (
        "One month only",
        "if the score is 0.3 or more",
        "score, version 7",
        "4,000 rows used, and none left out",
        hashlib.sha256(file.read_bytes()).hexdigest(),
        f"evalcore {evalcore.__version__}",
        "evalcore evaluate march.csv",
        "Head of risk",
        "Groups of people",
    ):
        assert part in text


def test_the_card_has_the_owners_tables_and_repeats_their_terms(file):
    terms = ["--reference", "race=b", "--target", "fpr_gap<=0.1 by race"]
    assert main(["report", "march.csv", "-o", "card.md", "--table", "device", "--where", "region=north", *terms]) == 0
    card = file.with_name("card.md").read_text().replace("\\", "")
    assert "## By device" in card
    assert "rows where region = north used" in card
    assert shlex.join(terms) in card


def test_a_file_that_has_changed_since_it_was_read_gets_no_checksum(file):
    result = evalcore.evaluate(file)
    with_people(seed=1).to_csv(file, index=False)
    evalcore.report(result, "card.md")
    assert "SHA-256" not in file.with_name("card.md").read_text()


@pytest.mark.parametrize(
    ("task", "options"),
    [
        *((task, {}) for task in subscribers.TASKS if task is not subscribers.weighted),
        (subscribers.weighted, {"weight": "sample_weight", "threshold": 0.3, "where": "region=north"}),
        (subscribers.binary, {"positive": 0, "cost_fp": 2, "cost_fn": "bill", "threshold": 0.123456789012}),
        (subscribers.multiclass, {"positive": "leaves", "threshold": 0.2}),
        (subscribers.multilabel, {"threshold": {"billing": 0.2}, "average": "micro"}),
    ],
)
def test_the_command_gives_the_same_figures(task, options, file, capsys):
    with_people(task, size=600).to_csv("it's march.csv", index=False)
    result = evalcore.evaluate("it's march.csv", **options)
    assert main([*shlex.split(command(result.analysis))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"] == result.to_dict()["metrics"]


@pytest.mark.parametrize("layout", ["answers apart", "a file for each model", "long", "stacked", "tuned"])
def test_the_command_gives_the_same_figures_for_several_files(layout, file, capsys):
    table = with_people(size=900).assign(id=range(900))
    other = table.assign(score=table.score**2)
    parts, files, options = {
        "answers apart": ([table[["id", "score"]][::-1], table[["id", "actual"]]], ["0.csv"], {"truth_file": "1.csv"}),
        "a file for each model": ([table, other], ["0.csv", "1.csv"], {}),
        "long": ([pd.concat([table.assign(model="old"), other.assign(model="new")])], ["0.csv"], {}),
        "stacked": ([table[:400], table[400:]], ["0.csv", "1.csv"], {}),
        "tuned": ([table[:400], table[400:]], ["0.csv"], {"tune_on": "1.csv"}),
    }[layout]
    for number, part in enumerate(parts):
        part.to_csv(f"{number}.csv", index=False)
    first = load(files, **options)
    for analysis in (first.changed(model=name) for name in first.dataset.models):
        assert main([*shlex.split(command(analysis))[1:], "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert printed["rows"] == analysis.rows.size
        assert printed["metrics"]["log_loss"]["value"] == pytest.approx(analysis.metric("log_loss").value)


def test_every_cost_has_the_currency(file):
    with_people().eval("old = score * 0.7").to_csv(file, index=False)
    text = text_of(brief(file, model=["score", "old"], currency="€", cost_fp=10, cost_fn="bill"))
    assert re.search(r"Cost per row €\d", text)
    assert re.search(r"\(baseline\) \S+ €[\d,]+ €\d", text)
    assert not re.search(r"costs? (per row )?(is |from )?[+−]?\d", text.partition("Where it came from")[0])


def brief(file, **options):
    analysis = load([file], **options)
    return brief_html(analysis.dataset, Link("Title", analysis.view))


def test_the_brief_speaks_in_the_owners_words(file):
    labels = {"race": "background", "bill": "monthly bill"}
    html = brief(file, label=labels, currency="€", cost_fp=10, cost_fn="bill", noun="movie", threshold=0.25041404140274)
    before_the_source = text_of(html).partition("Where it came from")[0]
    assert "Where background = b" in before_the_source
    assert re.search(r"€10\b.* its monthly bill", before_the_source)
    assert "threshold 0.2504 " in before_the_source
    assert not re.search(r"\brace\b|“bill”|movy|0\.25041", before_the_source)
    assert "data-export" not in html


def test_the_owner_chooses_the_sections_and_tables(file):
    text = text_of(brief(file, hide=["people", "slices", "reading"], table=["region", "device"]))
    assert "By region" in text
    assert "By device" in text
    assert not re.search("Groups of people|Where it fails|SHA-256", text)


@pytest.mark.parametrize(
    ("typed", "one", "many"),
    [
        ("movie", "movie", "movies"),
        ("movies", "movie", "movies"),
        ("queries", "query", "queries"),
        ("cache", "cache", "caches"),
    ],
)
def test_a_noun_has_both_its_forms(typed, one, many):
    assert (Words.of(typed).noun, Words.of(typed).nouns) == (one, many)


def test_a_regression_says_what_it_predicts():
    table = subscribers.subscribers(subscribers.regression, size=200)
    assert "Predictions are off" in str(evalcore.evaluate(table))
    assert "Predictions of “price” are off" in str(
        evalcore.evaluate(table.rename(columns={"actual": "price"}), truth="price")
    )
    assert "Predictions of the rent are off" in str(evalcore.evaluate(table, label={"actual": "the rent"}))


def test_a_forecast_states_its_coverage_in_one_sentence_and_one_card():
    result = evalcore.evaluate(subscribers.subscribers(subscribers.quantiles).eval("p10 = p10 + 3\np90 = p90 - 3"))
    assert str(result).count(f"{result.metric('coverage').value:.1%}") == 2
