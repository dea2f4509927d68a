"""The tutorial in Chinese on a phone, switching the language, and the working behind the cards."""

import re

import pytest
from playwright.sync_api import expect

from tests import simulated
from tests.browser import harness as h

PHONE_IN_TAIWAN = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "locale": "zh-TW"}


def turn_to(page, title):
    page.locator(".st-key-pages a", has_text=title).tap()
    h.settle(page)
    assert page.evaluate("document.querySelector('[data-testid=stMain]').scrollWidth") <= 390


def open_example(page, key):
    page.locator(f".st-key-{key} button").tap()
    page.locator(".st-key-pages a", has_text=re.compile("總覽|歷程")).first.wait_for(timeout=90_000)
    h.settle(page)


def test_the_tutorial_can_be_done_in_chinese_on_a_phone(server, new_page):
    page = new_page(**PHONE_IN_TAIWAN)
    h.visit(page, server.url)
    open_example(page, "fraud-csv-gz")
    assert h.cards(page)["精確率 Precision"] == "80.8%"
    page.get_by_text("顯示算式").first.tap()
    expect(page.get_by_text("= 252 / (252 + 60)")).to_be_visible()
    turn_to(page, "閾值")
    page.get_by_text("成本最低", exact=True).tap()
    h.settle(page)
    h.press(page, "採用這個閾值")
    assert "cost_fp=" in page.url
    turn_to(page, "切片")
    expect(page.get_by_text("device = web 且 region = south").first).to_be_visible()
    turn_to(page, "錯誤分析")
    h.press(page, "逐筆審查")
    expect(page.get_by_role("dialog").get_by_text("標籤有誤")).to_be_visible()
    page.get_by_role("dialog").get_by_text("標籤有誤").tap()
    h.press(page, "關閉")
    h.press(page, "English")
    expect(page.get_by_text("wrong label").first).to_be_attached()
    assert "標籤有誤" not in h.main_text(page)
    h.press(page, "繁體中文")
    turn_to(page, "比較")
    expect(page.get_by_text("Model v2").first).to_be_visible()
    turn_to(page, "分享")
    h.press(page, "建立連結")
    link = page.get_by_label("要複製的文字").first.input_value()
    reader = new_page(**PHONE_IN_TAIWAN)
    assert int(reader.goto(link).headers["content-length"]) < 100_000
    expect(reader.get_by_text("深入探索", exact=True)).to_be_visible()
    reader.get_by_role("link", name="English").tap()
    expect(reader.get_by_role("link", name="Explore", exact=True)).to_be_visible()
    turn_to(page, "上傳")
    open_example(page, "weeks")
    assert "執行紀錄" in h.main_text(page)


@pytest.fixture
def owner(server, new_page, tmp_path):
    page = new_page()
    h.open_file(page, server, simulated.written(simulated.binary(), tmp_path))
    return page


def test_a_switch_keeps_the_view_and_lasts_through_pages_a_reload_and_back(owner):
    h.go_to(owner, "Threshold")
    h.type_into(owner, "spinbutton", "Threshold", "0.3")
    owner.keyboard.press("Tab")
    h.settle(owner)
    h.press(owner, "繁體中文")
    expect(owner.get_by_text("閾值為 0.3 時")).to_be_visible()
    owner.locator("[data-testid=stTopNavLink]:visible", has_text="總覽").click()
    h.settle(owner)
    owner.reload()
    assert "精確率 Precision" in h.cards(owner) and "lang=zh-TW" in owner.url
    owner.go_back()
    expect(owner.get_by_text("閾值為 0.3 時")).to_be_visible()
    h.press(owner, "English")
    expect(owner.get_by_text("At a threshold of 0.3")).to_be_visible()


def test_a_suggested_pairing_is_shown_and_lasts_through_a_switch(server, new_page, tmp_path):
    path = tmp_path / "marks.csv"
    path.write_text("actual,predicted\n" + "pass,ok\n" * 40 + "fail,poor\n" * 20 + "fail,ok\n" * 4)
    page = new_page(locale="zh-TW")
    h.visit(page, server.url)
    h.upload(page, path)
    expect(page.get_by_text("最吻合的對應方式")).to_be_visible()
    h.settle(page)
    h.choose(page, "任務", "二元分類")
    h.press(page, "English")
    expect(page.get_by_role("combobox", name="Task")).to_have_value(re.compile("^Binary", re.IGNORECASE))
    h.press(page, "Show the results")
    assert h.cards(page)["Accuracy"] == "93.8%"


def test_the_working_lights_its_cells_and_follows_the_slider(owner, new_page):
    lit = "document.querySelector('.st-key-heatmap .js-plotly-plot').layout.shapes?.map(shape => shape.name).join()"
    owner.locator("details.working", has_text="TP / (TP + FP)").locator("summary").press("Enter")
    owner.wait_for_function(f"() => {lit} === '1-1,0-1'")
    h.go_to(owner, "Threshold")
    recall = owner.locator(".card", has_text="Recall")
    recall.locator("summary").click()
    expect(owner.locator("td.lit")).to_have_count(2)
    h.hold_slider(owner, 0.8)
    for _ in ("while it is held", "after it is let go"):
        found, missed = (owner.locator(f"td b[data-field={field}]").inner_text() for field in ("tp", "fn"))
        expect(recall.get_by_text(f"= {found} / ({found} + {missed})")).to_be_visible()
        owner.mouse.up()
        h.settle(owner)
    reader = new_page()
    reader.goto(h.create_link(owner, "brief"))
    expect(reader.locator(".matrix .lit")).to_have_count(0)
    reader.locator("details.working", has_text="TP / (TP + FN)").first.locator("summary").click()
    expect(reader.locator(".matrix .lit")).to_have_count(2)
