import io
import json
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from evalcore.data.roles import Model, Roles
from evalcore.examples import EXAMPLES
from evalcore.present.cards import metric_label
from evalcore.reading.assemble import assemble
from evalcore.view.view import View
from tests import simulated
from tests.app.screen import cards_of, labelled, text_of, upload
from tests.saving import OWNER, as_upload, save

CASES = Path(__file__).parents[1] / "cases"


def case(name):
    return name, (CASES / name).read_bytes()


def submit(app):
    return labelled(app.button, "Show the results").click().run()


@pytest.mark.parametrize("task", simulated.TABLES)
def test_page_command_line_and_api_agree(open_app, tmp_path, capsys, task):
    path = simulated.written(simulated.TABLES[task]().drop(columns=["score_b", "pred_b"], errors="ignore"), tmp_path)
    result = evalcore.evaluate(path)
    evaluation = result.analysis
    main(["evaluate", str(path), "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert printed == result.to_dict()
    metrics = [evaluation.catalogue[key] for key in evaluation.rows.leading_metrics()]
    expected = {metric_label(evaluation, m): m.text(printed["metrics"][m.key]["value"]) for m in metrics}
    assert cards_of(upload(open_app(), (path.name, path.read_bytes()))) == expected


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.file)
def test_an_example_opens_with_one_click(open_app, example):
    app = open_app().button(key=example.file).click().run()
    assert cards_of(app)
    assert example.title in text_of(app)


def test_a_pasted_table_is_read(open_app):
    app = open_app()
    app.text_area[0].set_value("actual\tpredicted\na\ta\nb\ta\nb\tb\nb\tb\n")
    assert cards_of(labelled(app.button, "Read the table").click().run())["Accuracy"] == "75.0%"


def test_a_bad_file_names_the_line_and_leaves_the_open_evaluation(open_app, store):
    id = save(store, simulated.binary())
    app = upload(open_app(e=id), ("bad.csv", b"actual,score\n1,0.9\n0,0.2\n1,0.3,7\n0,0.1\n"))
    assert "Line 4" in text_of(app)
    assert cards_of(app.switch_page("pages/results/overview.py").run())
    assert len(store.library(OWNER)) == 1


def test_the_form_asks_for_columns(open_app):
    app = upload(open_app(), case("ten-suspects.csv"))
    assert "--" not in text_of(app)
    labelled(app.multiselect, "Truth").set_value(["robber"]).run()
    labelled(app.multiselect, "Prediction").set_value(["officer_b"]).run()
    assert cards_of(submit(app))["Recall"] == "33.3%"


def test_a_tally_is_not_taken_for_single_rows(open_app):
    app = upload(open_app(), ("tally.csv", b"actual,predicted,count\n1,1,10\n1,0,10\n0,0,80\n"))
    assert cards_of(app)["Accuracy"] == "90.0%"


def test_four_typed_counts_are_evaluated(open_app):
    app = open_app()
    for box, count in zip(app.number_input, (30, 10, 20, 940), strict=True):
        box.set_value(count)
    cards = cards_of(labelled(app.button, "Evaluate these counts").click().run())
    assert (cards["Recall"], cards["Precision"]) == ("75.0%", "60.0%")


def test_a_pasted_matrix_is_asked_which_way_round_it_is(open_app):
    app = open_app()
    app.text_area[0].set_value("\tno\tyes\nno\t940\t10\nyes\t20\t30\n")
    app = labelled(app.button, "Read the table").click().run()
    assert "on its rows or its columns" in text_of(app)
    labelled(app.selectbox, "A confusion matrix").set_value("columns").run()
    assert cards_of(submit(app))["Recall"] == "75.0%"


def test_the_form_shows_what_each_wording_becomes(open_app):
    lines = ["positive,It is positive.", "negative,It is not positive.", "negative,Clearly negative"] * 4
    app = upload(open_app(), ("a.csv", "\n".join(["actual,predicted", *lines]).encode()))
    wordings = next(table.value for table in app.dataframe if "Becomes" in table.value)
    assert dict(zip(wordings.Answer, wordings.Becomes, strict=True))["It is not positive."] == "(no answer)"
    assert cards_of(submit(app))["Accuracy"] == "66.7%"


def test_the_form_maps_labels(open_app):
    app = upload(open_app(), case("no-shared-labels.csv"))
    high, low = (box for box in app.selectbox if box.label == "Means")
    high.set_value("1")
    low.set_value("0")
    assert cards_of(submit(app))["Accuracy"] == "66.7%"


def test_the_form_offers_the_sheets(open_app):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, predicted in (("train", [1, 0, 1, 0]), ("test", [1, 0, 1, 1])):
            pd.DataFrame({"actual": [1, 0, 1, 0], "predicted": predicted}).to_excel(
                writer, sheet_name=sheet, index=False
            )
    app = upload(open_app(), ("book.xlsx", book.getvalue()))
    labelled(app.selectbox, "Sheet").set_value("test").run()
    assert cards_of(submit(app))["Accuracy"] == "75.0%"


def test_answers_and_predictions_in_two_files_are_joined(open_app):
    app = upload(open_app(), case("rows-in-other-order.pred.csv"), case("rows-in-other-order.truth.csv"))
    assert cards_of(app)["Accuracy"] == "83.3%"


def test_weights_can_be_added_to_a_saved_evaluation(open_app, store):
    id = save(store, pd.read_csv(CASES / "fractional-weights.csv"))
    app = open_app("data/columns", e=id)
    labelled(app.selectbox, "Sample weights").set_value("weight").run()
    assert cards_of(submit(app))["Accuracy"] == "58.6%"
    assert [entry.id for entry in store.library(OWNER)] == [id]


def test_a_saved_file_can_be_decoded_another_way(open_app, store):
    upload(open_app(), ("a.csv", "actual,predicted\ncafé,café\nthé,café\nthé,thé\n".encode()))
    app = open_app("data/columns", e=store.library(OWNER)[0].id)
    labelled(app.selectbox, "Encoding").set_value("cp1252").run()
    assert "“cafÃ©”" in text_of(submit(app))


def test_a_model_can_be_added_later(open_app, store):
    frame = simulated.binary()
    app = open_app("results/compare", e=save(store, frame.drop(columns="score_b")))
    upload(app, ("newer.csv", frame[["id", "score_b"]][::-1].to_csv(index=False).encode()))
    assert "newer is better than score_a" in text_of(app)


def test_the_library_renames_and_deletes(open_app, store):
    id = save(store, simulated.binary())
    app = open_app("data/library")
    assert "Churn" in text_of(app.text_input(key=f"title.{id}").set_value("Churn").run())
    assert "Nothing is saved yet" in text_of(app.button(key=f"confirm.{id}").click().run())


def as_file(frame, name):
    return name, frame.to_csv(index=False).encode()


def test_change_keeps_a_join_on_two_names(open_app, store):
    frame = simulated.labels_only().assign(
        predicted=lambda rows: rows.actual, image=lambda rows: rows.id.map("i{}".format)
    )
    guesses = frame[["image", "predicted"]].rename(columns={"image": "name"}).sample(frac=1, random_state=0)
    uploads = [as_upload(frame[["image", "actual"]]), as_upload(guesses, "b.csv")]
    dataset = assemble([upload.table for upload in uploads], Roles(id=("image=name",), truth_apart=True))
    assert cards_of(submit(open_app("data/columns", e=store.save(OWNER, "T", uploads, dataset))))["Accuracy"] == "100%"


def test_change_has_the_last_word_on_the_positive_class(open_app, store):
    app = open_app("data/columns", e=save(store, simulated.binary()), positive="0")
    assert labelled(app.selectbox, "Positive class").value == "0"
    labelled(app.selectbox, "Positive class").set_value("1").run()
    assert "positive class “1”" in text_of(submit(app))


def test_correcting_the_truth_keeps_the_other_roles(open_app, store):
    frame = simulated.binary().assign(checked=lambda rows: rows.actual, w=2.0).rename(columns={"score_b": "risk"})
    id = save(store, frame, roles=Roles(models=(Model("Mine", scores=("risk",)),), weight="w"))
    app = open_app("data/columns", e=id)
    for truth in ([], ["checked"]):
        labelled(app.multiselect, "Truth").set_value(truth).run()
    submit(app)
    roles = store.open(OWNER, id).dataset.roles
    assert (roles.truth, roles.weight, [(m.name, m.scores) for m in roles.models]) == (
        ("checked",),
        "w",
        [("Mine", ("risk",))],
    )


def test_another_decimal_mark_keeps_the_evaluation_and_another_header_says_that_it_does_not(open_app, store):
    upload(open_app(), ("a.csv", b"actual,predicted\n1.250,1.500\n2.125,2.500\n3.375,3.125\n4.125,4.000\n"))
    (entry,) = store.library(OWNER)
    store.review(OWNER, entry.id, [1], {"note": "kept"})
    app = open_app("data/columns", e=entry.id)
    labelled(app.selectbox, "Decimal mark").set_value(",").run()
    assert cards_of(submit(app))["MAE"] == "250"
    assert [(one.id, list(store.reviews(OWNER, one.id))) for one in store.library(OWNER)] == [(entry.id, [1])]
    app = open_app("data/columns", e=entry.id)
    assert "new evaluation" in text_of(labelled(app.number_input, "Header line").set_value(2).run())


def test_a_probability_chosen_as_the_prediction_is_a_score(open_app, store):
    frame = simulated.binary().drop(columns="score_b")
    app = open_app("data/columns", e=save(store, frame))
    labelled(app.multiselect, "Scores").set_value([]).run()
    labelled(app.multiselect, "Prediction").set_value(["score_a"]).run()
    labelled(app.selectbox, "Task").set_value(None).run()
    assert "Read as binary" in text_of(submit(app))


def test_the_first_model_is_named_after_its_file_once_there_is_a_second(open_app, store):
    frame = simulated.binary().rename(columns={"score_a": "score"})
    app = upload(open_app(), as_file(frame.drop(columns="score_b"), "old.csv")).switch_page("pages/results/compare.py")
    assert "new is better than old" in text_of(upload(app.run(), as_file(frame[["id", "score_b"]], "new.csv")))


@pytest.mark.parametrize("is_saved", [True, False])
def test_correcting_the_truth_keeps_the_positive_class(open_app, store, is_saved):
    frame = simulated.binary().drop(columns="score_b").assign(checked=lambda rows: rows.actual)
    id = save(store, frame, roles=Roles(truth=("actual",), positive="0" if is_saved else None))
    app = open_app("data/columns", e=id)
    if not is_saved:
        labelled(app.selectbox, "Positive class").set_value("0").run()
    for truth in ([], ["checked"]):
        labelled(app.multiselect, "Truth").set_value(truth).run()
    submit(app)
    roles = store.open(OWNER, id).dataset.roles
    assert (roles.truth, roles.positive) == (("checked",), "0")


def test_a_setting_that_no_longer_fits_goes_alone_and_with_a_word(open_app, store):
    frame = simulated.labels_only().assign(checked=lambda rows: rows.actual.where(rows.region != "south"))
    id = save(store, frame, roles=Roles(truth=("actual",)))
    app = open_app("data/columns", e=id, where='["region=south"]', nouns="payments", cost_fp="2", cost_fn="7")
    labelled(app.multiselect, "Truth").set_value(["checked"]).run()
    assert "no longer fits" in text_of(submit(app))
    assert store.last_view(OWNER, id) == View(nouns="payments", cost_fp=2, cost_fn=7)
