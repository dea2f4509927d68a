import pandas as pd
import pytest

import evalcore
from evalcore import evaluate
from evalcore.data.roles import Model, Roles
from evalcore.reading.assemble import assemble
from evalcore.util.wording import percent
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.store import Store
from tests import simulated, subscribers
from tests.app.screen import cards_of, labelled, text_of, upload
from tests.saving import OWNER, as_upload, save

PAGES = [f"results/{name}" for name in ("overview", "threshold", "mistakes", "slices", "compare", "share")]
SECTIONS = (
    "more_metrics",
    "averages",
    "objective",
    "gains",
    "confidence",
    "calibration",
    "rule",
    "brief_contents",
    "brief_names",
    "brief_sign_off",
    "all_differences",
    "confusion_change",
)
UNFOLDED = dict.fromkeys((*SECTIONS, "edit_models", "each_class", "class_curves", "filter_menu"), True)


def errors_of(app):
    return [element.proto.body for element in app.get("html") if "role=alert" in element.proto.body]


@pytest.mark.parametrize("who", ["owner", "viewer", "viewer with rows"])
@pytest.mark.parametrize("size", [12, 600])
@pytest.mark.parametrize("task", simulated.TABLES)
def test_every_page_draws_with_every_section_open(open_app, store, task, size, who):
    id = save(store, simulated.TABLES[task]().head(size))
    link = store.share(OWNER, id, Link("Test", View(), columns=("region", "day"), with_rows="rows" in who))
    query = {"e": id} if who == "owner" else {"link": link.token}
    for page, choices in [
        *((page, {"compare.rows": '"Rows it broke"'}) for page in PAGES),
        ("results/slices", {"slices.tab": '"By group"'}),
    ]:
        app = open_app(page, state=UNFOLDED, **query, **choices)
        assert errors_of(app) == []
        assert "Test" in text_of(app) or (who, page) == ("viewer", "results/mistakes")
        assert who != "viewer" or simulated.MARKER not in str(
            [element.proto for element in app.main if hasattr(element, "proto")]
        )


@pytest.mark.parametrize("page", [*PAGES, "data/columns"])
def test_a_stranger_sees_nothing_and_an_empty_tab_says_what_to_do(open_app, store, page):
    app = open_app(page, key="s" * 43, e=save(store, simulated.binary()))
    assert text_of(app).strip() == "This evaluation is private, or no longer exists. Ask its owner for a share link."
    assert "Upload a prediction file" in text_of(open_app(page))


def test_the_address_gives_the_view(open_app, store):
    frame = simulated.binary()
    view = View(model="score_b", thresholds=(("", "", 0.2),), where=("region=north",))
    expected = evaluate(frame, model="score_b", threshold=0.2, where="region=north").metric("recall").value
    app = open_app("results/overview", e=save(store, frame), **view.to_query())
    assert cards_of(app)["Recall"] == percent(expected)
    assert "Only rows where region = north" in text_of(app)


def test_a_view_that_cannot_be_shown_offers_the_way_back(open_app, store):
    app = open_app("results/overview", e=save(store, simulated.binary()), where='["region=west"]')
    assert "No usable row" in text_of(app)
    assert cards_of(labelled(app.button, "Go back").click().run())


def test_the_cheapest_threshold_is_applied_with_a_click_and_holds(open_app, store):
    frame = simulated.binary()
    best = evaluate(frame, model="score_a").best_threshold(cost_fp=1, cost_fn=5)
    app = open_app("results/threshold", state={"objective": True}, e=save(store, frame), cost_fp="1", cost_fn="5")
    labelled(app.button, "Use this threshold").click().run()
    assert cards_of(app.switch_page("pages/results/overview.py").run())["Recall"] == percent(
        best["metrics"]["recall"]["value"]
    )


def test_without_scores_the_threshold_page_names_the_column_to_add(open_app, store):
    assert "Add a column" in text_of(open_app("results/threshold", e=save(store, simulated.labels_only())))


def test_a_slice_narrows_the_dashboard(open_app, store):
    app = open_app("results/slices", e=save(store, simulated.binary()))
    assert "Only rows where region = south" in text_of(labelled(app.button, "Narrow the dashboard").click().run())
    assert "Only rows" not in text_of(labelled(app.button, "Remove").click().run())


def test_models_can_be_renamed_and_keep_their_thresholds(open_app, store):
    view = View(thresholds=(("score_b", "1", 0.25),))
    app = open_app("results/compare", state={"edit_models": True}, e=save(store, simulated.binary()), **view.to_query())
    labelled(app.text_input, "Model 2").set_value("New")
    labelled(app.button, "Save the models").click().run()
    assert "New is better than score_a" in text_of(app)
    assert app.dataframe[0].value.Threshold.tolist() == ["0.5", "0.25"]


def test_reviews_show_beside_the_original_metrics(open_app, store):
    id = save(store, simulated.binary())
    store.review(OWNER, id, [0], {"cause": "wrong label", "correction": '"0"'})
    app = open_app("results/mistakes", e=id)
    assert app.dataframe[0].value.Cause[0] == "wrong label"
    assert list(app.dataframe[-1].value.columns) == ["Metric", "As labelled", "With 1 correction"]
    assert "flatters" in text_of(app)


def test_the_view_outlasts_the_library_and_the_form(open_app, store):
    id = save(store, simulated.binary().drop(columns="score_b"))
    app = open_app("results/threshold", state={"objective": True}, e=id, cost_fp="1", cost_fn="5")
    labelled(app.button, "Use this threshold").click().run()
    numbers = cards_of(app.switch_page("pages/results/overview.py").run())
    assert "each false alarm costing 1 and each miss 5" in text_of(app)
    assert numbers != cards_of(open_app("results/overview", e=id))
    app.switch_page("pages/data/columns.py").run()
    assert cards_of(labelled(app.button, "Show the results").click().run()) == numbers
    assert cards_of(open_app("data/library").button(key=f"open.{id}").click().run()) == numbers


def test_the_form_opens_where_score_columns_are_named_after_the_classes(open_app, store):
    truth, predicted = ["cat", "dog", "fox"] * 10, ["cat", "dog", "cat"] * 10
    scores = {name: [0.8 if said == name else 0.1 for said in predicted] for name in truth}
    id = save(store, pd.DataFrame({"obs": truth, "pred": predicted, **scores}))
    saved = labelled(open_app("data/columns", e=id).button, "Show the results").click().run()
    assert cards_of(saved)["Accuracy"] == "66.7%"


def test_a_second_press_makes_a_link_only_if_something_has_changed(open_app, store):
    app = open_app("results/share", e=(id := save(store, simulated.binary())))
    for _ in range(2):
        labelled(app.button, "Create a link").click().run()
    assert len(store.links(OWNER, id)) == 1 and "made already" in text_of(app)
    labelled(app.text_area, "Note").set_value("For the board")
    labelled(app.button, "Create a link").click().run()
    assert len(store.links(OWNER, id)) == 2 and "For the board" in text_of(app)


def test_one_click_sets_every_labels_threshold(open_app, store):
    frame = simulated.multilabel()
    app = open_app("results/threshold", state={"objective": True}, e=save(store, frame))
    labelled(app.button, "Meet this objective for every label").click().run()
    best = [
        evaluate(frame, positive=label).best_threshold()["metrics"]["f1"]["value"] for label in ("folk", "jazz", "rock")
    ]
    assert cards_of(app.switch_page("pages/results/overview.py").run())["F1 (macro)"] == percent(sum(best) / 3)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_models_with_a_score_for_each_class_compare_class_by_class(open_app, store, task):
    frame = simulated.TABLES[task]()
    scores = frame.filter(like="prob_")
    app = open_app("results/compare", e=save(store, frame))
    upload(
        app,
        (
            "shuffled.csv",
            scores.sample(frac=1, random_state=0).assign(id=frame.id.to_numpy()).to_csv(index=False).encode(),
        ),
    )
    app = open_app("results/compare", state=UNFOLDED, e=store.library(OWNER)[0].id)
    assert errors_of(app) == []
    assert "shuffled is worse than" in text_of(app)
    assert "Precision and recall" in text_of(app)


def test_a_viewers_reset_goes_to_the_owners_threshold(open_app, store):
    view = View().with_threshold("score_a", "1", 0.2)
    link = store.share(OWNER, save(store, simulated.binary()), Link("T", view, with_rows=True))
    app = open_app("results/threshold", link=link.token, own="1", **view.with_threshold("score_a", "1", 0.7).to_query())
    assert "threshold 0.2" in text_of(labelled(app.button, "Reset the threshold").click().run())


def test_the_labels_that_cannot_meet_an_objective_are_named(open_app, store):
    frame = simulated.multilabel()
    frame["prob_jazz"] = 1 - frame.prob_jazz
    app = open_app("results/threshold", state={"objective": True}, e=save(store, frame), min_precision="0.9")
    said = text_of(labelled(app.button, "Meet this objective for every label").click().run())
    assert "met for 2 of 3 labels. No threshold meets it for “jazz”" in said


def test_search_looks_in_causes_and_notes(open_app, store):
    id = save(store, simulated.binary())
    store.review(OWNER, id, [0], {"cause": "Chargeback", "note": "Seen by audit"})
    for text in ("chargeback", "AUDIT"):
        app = open_app("results/mistakes", e=id)
        assert labelled(app.text_input, "Search").set_value(text).run().dataframe[0].value.Row.tolist() == [1]


def test_a_missed_label_is_the_label_that_was_named(open_app, store):
    app = open_app("results/mistakes", e=save(store, simulated.multilabel()))
    labelled(app.multiselect, "True class").set_value(["jazz"]).run()
    labelled(app.selectbox, "Kind of error").set_value("missed label").run()
    assert app.dataframe[0].value.Missed.str.contains("jazz").all()


def test_a_slice_shows_the_rows_that_it_is_described_by(open_app, store):
    frame = simulated.binary()
    app = open_app("results/slices", e=save(store, frame))
    mistakes = ((frame.region == "south") & (frame.actual != (frame.score_a >= 0.5))).sum()
    assert f"of {mistakes} rows." in text_of(labelled(app.toggle, "Show its rows").set_value(True).run())


def test_the_period_is_named_and_can_be_chosen(open_app, store):
    app = open_app("results/slices", e=save(store, simulated.binary()), by="day", **{"slices.tab": '"By group"'})
    assert "Each point is one week" in text_of(app)
    assert labelled(app.selectbox, "Period").set_value("month").run().dataframe[0].value.day[0] == "Jan 2025"


def test_a_damaged_file_is_explained_on_every_page(open_app, store, tmp_path):
    id = save(Store(tmp_path / "data"), simulated.binary())
    next(tmp_path.glob("data/files/*.parquet")).write_bytes(b"PAR1")
    for page in (*PAGES, "data/columns"):
        assert "damaged or missing" in text_of(open_app(page, e=id))
    app = open_app("data/library").button(key=f"open.{id}").click().run()
    assert "Nothing is saved" in text_of(app.button(key=f"confirm.{id}").click().run())
    (tmp_path / "data" / "evalcore.sqlite").write_bytes(b"x" * 5_000)
    assert "evalcore.sqlite is damaged" in text_of(open_app("data/library"))


def test_choosing_the_least_cost_footing_invents_no_costs(open_app, store):
    app = open_app("results/compare", e=(id := save(store, simulated.binary())))
    labelled(app.selectbox, "Thresholds").set_value("cost").run()
    assert store.last_view(OWNER, id) == View()
    labelled(app.number_input, "Amount").set_value(3.0).run()
    assert store.last_view(OWNER, id) == View(footing="cost", cost_fp=3, cost_fn=5)


def test_a_viewer_with_costs_of_their_own_gets_the_verdict_and_no_other_figures(open_app, store):
    link = store.share(OWNER, save(store, simulated.binary()), Link("T", View()))
    app = open_app("results/compare", link=link.token, own="1", footing="cost", cost_fp="1", cost_fn="5")
    assert "score_b is better than score_a by cost per row." in text_of(app)
    assert len(app.dataframe) == 0


def test_unticking_a_column_takes_its_copies_along_and_holds_for_the_next_link(open_app, store):
    frame = simulated.binary()
    second = frame[["id", "amount", "score_b"]].assign(amount=frame.amount.round())
    uploads = [as_upload(frame.drop(columns="score_b")), as_upload(second, "new.csv")]
    id = store.save(OWNER, "T", uploads, assemble([upload.table for upload in uploads], Roles()))
    app = open_app("results/share", e=id)
    labelled(app.multiselect, "Columns").unselect("amount").run()
    labelled(app.button, "Create a link").click().run()
    assert store.links(OWNER, id)[0].columns == ("region", "day")
    assert labelled(open_app("results/share", e=id).multiselect, "Columns").value == ["region", "day"]


def test_a_removed_models_scores_are_not_shared(open_app, store):
    frame = simulated.binary().rename(columns={"score_a": "forest", "score_b": "boosted"})
    models = tuple(Model(name, scores=(name,)) for name in ("forest", "boosted"))
    id = save(store, frame, roles=Roles(models=models))
    app = open_app("results/compare", state={"edit_models": True}, e=id)
    app.checkbox[-1].check()
    labelled(app.button, "Save the models").click().run()
    assert "boosted" in store.open(OWNER, id).dataset.other_columns
    assert store.share(OWNER, id, Link("T", View())).columns == ("region", "amount", "day")


def test_one_click_applies_the_rule_to_every_page_and_one_removes_it(open_app, store):
    id = save(store, subscribers.subscribers(subscribers.overconfident, size=2_000))
    before = cards_of(open_app("results/overview", e=id))
    app = open_app("results/threshold", state={"rule": True}, e=id)
    assert "It calibrates the probabilities by logistic regression." in text_of(app)
    app.session_state["rule"] = True
    labelled(app.button, "Apply the rule").click().run()
    ruled = {name: value for name, value in app.query_params.items() if name != "e"}
    overview = open_app("results/overview", e=id, **ruled)
    assert "under a decision rule" in text_of(overview)
    assert cards_of(overview)["Precision"] != before["Precision"]

    app = open_app("results/threshold", state={"rule": True}, e=id, **ruled)
    app.session_state["rule"] = True
    labelled(app.button, "Remove the rule").click().run()
    assert "under a decision rule" not in text_of(app)


@pytest.mark.parametrize("with_rows", [False, True])
@pytest.mark.parametrize("task", [subscribers.overconfident, subscribers.multiclass, subscribers.quantiles])
def test_a_link_shows_the_owners_figures_under_a_rule(open_app, store, task, with_rows):
    table = subscribers.subscribers(task, "shift")
    view = evalcore.evaluate(table).rule(correct_slices=True).apply().analysis.view
    id = save(store, table)
    link = store.share(OWNER, id, Link("Test", view, columns=("months",), with_rows=with_rows))
    owners = cards_of(open_app("results/overview", e=id, **view.to_query()))
    assert cards_of(open_app("results/overview", link=link.token)) == owners
    assert owners != cards_of(open_app("results/overview", e=save(store, table)))
    for page in PAGES:
        app = open_app(page, state=UNFOLDED, link=link.token)
        assert errors_of(app) == []
        assert "tablet" not in text_of(app)
        assert errors_of(open_app(page, state=UNFOLDED, e=id, **view.to_query())) == []


@pytest.mark.parametrize("task", [subscribers.binary, subscribers.multiclass, subscribers.regression])
def test_the_overview_shows_groups_of_people_only_where_there_are_some(open_app, store, task):
    state = dict.fromkeys(("people_form", "people_gaps", "people_pairs", "people_chart"), True)
    app = open_app("results/overview", state=state, e=save(store, subscribers.with_people(task)))
    assert errors_of(app) == []
    assert "cannot show that a model is fair" in text_of(app)
    assert labelled(app.multiselect, "Columns that describe people").value == ["sex", "age", "race"]
    plain = open_app("results/overview", state=state, e=save(store, subscribers.subscribers(task, size=500)))
    assert "fair" not in text_of(plain)
