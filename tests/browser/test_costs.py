"""Costs and an order, stated in the dashboard."""

from playwright.sync_api import expect

from evalcore import evaluate
from evalcore.util.wording import number
from tests import simulated
from tests.analysis.test_costs_and_order import COSTS, ratings
from tests.browser import harness as h


def test_uploaded_costs_reach_the_cards_and_the_link(server, new_page, tmp_path):
    h.open_file(page := new_page(), server, simulated.written(frame := simulated.multiclass(), tmp_path))
    h.unfold(page, "What each mistake costs")
    COSTS.to_csv(tmp_path / "costs.csv")
    h.upload(page, tmp_path / "costs.csv")
    h.settle(page)
    h.press(page, "Use these costs")
    page.get_by_text("Give each row the class of least").click()
    expect(page.get_by_text("Each row is given the class")).to_be_visible()
    page.reload()
    expected = number(evaluate(frame, costs=COSTS, least_cost=True).metric("cost_per_row").value)
    assert h.cards(page)["Cost per row"] == expected
    (reader := new_page()).goto(h.create_link(page, "brief"))
    assert h.brief_cards(reader)["Cost per row"] == expected


def test_a_cost_typed_into_the_grid_counts_without_enter(server, new_page, tmp_path):
    h.open_file(page := new_page(), server, simulated.written(frame := simulated.multiclass(), tmp_path))
    h.unfold(page, "What each mistake costs")
    grid = page.locator("[data-testid=stForm] [data-testid=stDataFrame]")
    grid.scroll_into_view_if_needed()
    page.wait_for_timeout(500)
    grid.click(position={"x": 200, "y": 35 * 4.5}, delay=30)
    page.wait_for_timeout(300)
    page.keyboard.type("50", delay=200)
    page.get_by_role("button", name="Use these costs").click(delay=100)
    expect(page.get_by_text("Cost per row").first).to_be_visible()
    typed = COSTS.clip(upper=1)
    typed.loc["owl", "cat"] = 50
    assert h.cards(page)["Cost per row"] == number(evaluate(frame, costs=typed).metric("cost_per_row").value)


def test_ratings_take_an_order_in_one_click(server, new_page, tmp_path):
    h.open_file(page := new_page(), server, simulated.written(ratings().drop(columns="pred_wild"), tmp_path))
    h.press(page, "Treat them as ordered")
    expect(page.get_by_text("Its quadratic kappa is")).to_be_visible()
