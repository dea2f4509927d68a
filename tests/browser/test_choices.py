"""Only the user's own act changes a choice. A seeded random walk keeps a model of what was chosen, and checks it."""

import json
import os
import random
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore.view.view import View
from evalcore.workspace.store import Store
from tests import simulated
from tests.browser import harness as h

STEPS = int(os.environ.get("RANDOM_STEPS", 25))
FIRST_SEED = int(os.environ.get("RANDOM_SEED", 0))
MORE = "More filters and order"


def visits():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(400), rng.integers(2, 8, 400))
    actual = (rng.random(400) < 0.3)[patient] * 1
    return pd.DataFrame(
        {
            "patient_id": patient,
            "split": np.where(patient % 2, "test", "validation"),
            "region": rng.choice(["north", "south"], 400)[patient],
            "actual": actual,
            "score": (1 / (1 + np.exp(1 - 1.5 * actual - rng.normal(size=len(patient))))).round(5),
        }
    )


FRAME = visits()


@dataclass(frozen=True)
class Chosen:
    part: str = "test"
    by_mean: bool = False
    threshold: float = 0.5
    costs: tuple | None = None
    region: str | None = None  # of the table of mistakes
    sort: str | None = None  # “descending” or “ascending”, by the row's number

    def rows(self):
        rows = FRAME[FRAME.split == self.part].assign(Row=lambda rows: rows.index + 1)
        if not self.by_mean:
            return rows
        return rows.groupby("patient_id").agg({"Row": "first", "region": "first", "actual": "max", "score": "mean"})

    def mistakes(self):
        rows = self.rows()
        wrong = rows[rows.actual != (rows.score >= self.threshold)]
        return wrong if self.region is None else wrong[wrong.region == self.region]

    def agrees_with(self, view):
        costs = (view.cost_fp, view.cost_fn) if view.has_costs else None
        threshold = view.thresholds[0][2] if view.thresholds else 0.5
        stated = view.part or "test", view.per_unit == "mean", threshold, costs
        return stated == (self.part, self.by_mean, self.threshold, self.costs)


class User:
    """Each act changes `chosen` as the person would expect, and no further."""

    def __init__(self, page, server, seed=0):
        self.page, self.rng, self.chosen = page, random.Random(seed), Chosen()
        self.store, self.id, self.owner = Store(server.folder / "data"), self.query["e"], h.visitor_of(page)
        self.at_address, self.steps = {page.url: self.chosen}, []

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def do(self, act, *arguments):
        self.steps.append((act, *arguments))
        getattr(self, act)(*arguments)
        h.settle(self.page)
        self.check()
        self.at_address[self.page.url] = self.chosen

    def change(self, **changes):
        h.settle(self.page)
        self.chosen = replace(self.chosen, **changes)
        self.at_address[self.page.url] = self.chosen

    def on(self, title):
        if f"/{title.lower()}" not in self.page.url:
            h.go_to(self.page, title)
            self.change()

    def close_menu(self):
        self.page.locator("h1").first.click()
        h.settle(self.page)

    def check(self):
        chosen, query, page = self.chosen, self.query, self.page
        assert chosen.agrees_with(View.from_query(query)), (self.steps, query)
        assert chosen.agrees_with(self.store.last_view(self.owner, self.id)), self.steps
        regions = json.loads(query.get("mistakes.values", "[null]"))
        assert (regions, "mistakes.sort" in query) == ([chosen.region], bool(chosen.sort)), (self.steps, query)
        text, noun = h.main_text(page), "patients" if chosen.by_mean else "rows"
        assert f"{len(chosen.rows()):,} {chosen.part} {noun}" in text, self.steps
        assert f"threshold {chosen.threshold}" in text, self.steps
        if "/mistakes" in page.url:
            assert f"of {len(chosen.mistakes()):,} rows." in text, self.steps
            assert (f"Sorted by “Row”, {chosen.sort}" in text) == bool(chosen.sort), self.steps
            saved, expected = list(pd.read_csv(h.downloaded(page, "Download CSV")).Row), sorted(chosen.mistakes().Row)
            assert sorted(saved) == expected, self.steps
            assert not chosen.sort or saved == sorted(saved, reverse=chosen.sort == "descending"), self.steps

    def wander(self, title=None):
        self.on(title or self.rng.choice(["Overview", "Threshold", "Mistakes", "Slices"]))

    def reload(self):
        h.visit(self.page, self.page.url)

    def back(self):
        earlier = self.page.evaluate("navigation.entries()[navigation.currentEntry.index - 1]?.url")
        if earlier in self.at_address:  # and not Upload or the Library
            self.page.go_back()
            self.chosen = self.at_address[earlier]

    def reopen_from_the_library(self):
        h.go_to(self.page, "Library")
        h.press(self.page, "Open")
        self.page.locator("[data-testid=stMetric]").first.wait_for()
        self.change()

    def look_at_the_rows_menu(self):
        h.press(self.page, "Rows")
        way = "By the mean" if self.chosen.by_mean else "No, score every row"
        for option in (f"The {self.chosen.part} rows", way):
            expect(self.page.get_by_role("radio", name=option)).to_be_checked()
        self.close_menu()

    def pick_in_the_rows_menu(self, option, **changes):
        h.press(self.page, "Rows")
        self.page.get_by_text(option, exact=True).click()
        self.change(**changes)
        self.close_menu()

    def switch_part(self):
        part = "validation" if self.chosen.part == "test" else "test"
        self.pick_in_the_rows_menu(f"The {part} rows", part=part)

    def switch_unit(self):
        by_mean = not self.chosen.by_mean
        self.pick_in_the_rows_menu("By the mean" if by_mean else "No, score every row", by_mean=by_mean)

    def type_a_threshold(self):
        self.on("Threshold")
        threshold = self.rng.randrange(20, 70) / 100
        h.type_into(self.page, "spinbutton", "Threshold", str(threshold))
        self.close_menu()
        self.change(threshold=threshold)

    def look_at_an_objective(self, objective=None):
        self.on("Threshold")
        objective = objective or self.rng.choice(["Least cost", "Reach a recall", "Best F-score"])
        self.page.get_by_text(objective, exact=True).click()
        self.change()

    def type_a_cost(self):
        self.look_at_an_objective("Least cost")
        miss = float(self.page.get_by_role("spinbutton", name="Amount").last.input_value())
        alarm = float(self.rng.randrange(2, 1_000))
        h.type_into(self.page, "spinbutton", "Amount", f"{alarm:g}")
        self.close_menu()
        self.change(costs=(alarm, miss))

    def use_the_best_threshold(self):
        self.look_at_an_objective("Least cost" if self.chosen.costs else "Best F-score")
        offered = self.page.get_by_text(" gives the ").first.inner_text().casefold().partition("threshold ")[2]
        h.press(self.page, "Use this threshold")
        self.change(threshold=float(offered.split()[0]))

    def look_at_more_filters(self):
        self.on("Mistakes")
        h.press(self.page, MORE)
        self.close_menu()

    def sort_by_the_header(self):
        self.on("Mistakes")
        h.click_grid(self.page, 42, -1)
        self.page.wait_for_timeout(300)
        self.change(sort={None: "descending", "descending": "ascending", "ascending": None}[self.chosen.sort])

    def filter_the_mistakes(self):
        self.on("Mistakes")
        if self.chosen.region is None:
            h.press(self.page, MORE)
            if "mistakes.column" not in self.query:
                h.choose(self.page, "Column", "region")
                self.change()
            h.choose(self.page, "Values", "north")
            self.change(region="north")
            self.close_menu()
            self.close_menu()

    def tick_a_row(self):
        self.on("Mistakes")
        h.tick_row(self.page, 0)


ACTS = {
    "wander": 6,
    "back": 4,
    "look_at_the_rows_menu": 2,
    "look_at_more_filters": 2,
    "look_at_an_objective": 2,
    "sort_by_the_header": 2,
    "switch_part": 2,
    "switch_unit": 2,
    "filter_the_mistakes": 2,
    "use_the_best_threshold": 1,
    "type_a_threshold": 1,
    "type_a_cost": 1,
    "tick_a_row": 1,
    "reload": 1,
    "reopen_from_the_library": 1,
}


@pytest.fixture
def page(server, new_page, tmp_path):
    h.open_file(page := new_page(), server, simulated.written(FRAME, tmp_path))
    return page


@pytest.mark.parametrize("seed", [FIRST_SEED, FIRST_SEED + 1])
def test_a_random_walk_changes_only_what_the_user_changes(page, server, seed):
    user = User(page, server, seed)
    for act in user.rng.choices(list(ACTS), list(ACTS.values()), k=STEPS):
        user.do(act)


@pytest.mark.parametrize(
    "steps",
    [
        "switch_unit, switch_part, wander Mistakes, wander Threshold, look_at_the_rows_menu, use_the_best_threshold",
        "switch_unit, wander Mistakes, wander Threshold, use_the_best_threshold, back, reopen_from_the_library",
        "look_at_more_filters, sort_by_the_header, tick_a_row, filter_the_mistakes, back, look_at_more_filters",
        "look_at_an_objective Least cost, wander Overview, type_a_cost, look_at_an_objective Reach a recall",
    ],
)
def test_a_choice_outlasts(page, server, steps):
    user = User(page, server)
    for step in steps.split(", "):
        user.do(*step.split(" ", 1))
