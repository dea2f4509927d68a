"""The page that a link opens, the findings' way to their evidence, and saving charts and tables."""

import gzip
import re
import urllib.request

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests import simulated
from tests.browser import harness as h

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


@pytest.fixture
def owner(server, new_page, tmp_path):
    page = new_page()
    h.open_file(page, server, simulated.written(simulated.binary(), tmp_path))
    return page


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return download.value.path()


def test_a_brief_is_light_says_what_the_owner_sees_and_ends_with_its_link(owner, new_page):
    h.press(owner, "Targets")
    h.type_into(owner, "textbox", "The rows are", "payment")
    h.type_into(owner, "spinbutton", "Value", "20")
    h.press(owner, "Add the target")
    expect(owner.get_by_text("Target met.")).to_be_visible()
    owner.keyboard.press("Escape")
    numbers, finding = h.cards(owner), owner.get_by_text("Where region = south").inner_text()
    link, phone = h.create_link(owner, "brief"), new_page(**PHONE)
    addresses, _ = h.record_traffic(phone)
    response = phone.goto(link)
    assert int(response.headers["content-length"]) < 100_000 and len(addresses) == 2
    assert h.brief_cards(phone) == numbers and "payments" in finding
    for part in (phone.get_by_text("Target met."), phone.locator(".bar").last, phone.get_by_text(finding)):
        expect(part).to_be_in_viewport(ratio=1)
    assert owner.frame_locator("iframe").locator("main").text_content() == phone.locator("main").text_content()
    assert simulated.MARKER not in response.text() and "987654" not in response.text()

    phone.get_by_text("Try another threshold").tap()
    before = phone.locator("[data-slider]").inner_text()
    phone.get_by_role("slider").tap(position={"x": 40, "y": 15})
    assert phone.locator("[data-slider]").inner_text() != before
    phone.get_by_text("See why").first.tap()
    expect(phone.locator("#slices .main-svg").first).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390

    phone.get_by_role("link", name="Explore", exact=True).tap()
    expect(phone.locator("[data-testid=stMetric]")).to_have_count(len(numbers))  # a cold page mounts them one by one
    assert h.cards(phone) == numbers
    phone.locator(".st-key-pages").get_by_role("link", name="Slices", exact=True).tap()
    phone.wait_for_url(re.compile("/slices"))
    phone.goto(link)
    h.press(owner, "Revoke")
    expect(phone.get_by_text("was revoked")).to_be_visible()
    assert phone.goto(link).status == 404


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_brief_passes_axe_and_prints_on_two_pages(owner, new_page, scheme):
    page = new_page(color_scheme=scheme, bypass_csp=True)
    page.goto(h.create_link(owner, "brief"))
    assert [
        one["id"] for one in Axe().run(page).response["violations"] if one["impact"] in ("serious", "critical")
    ] == []
    assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 2


def test_a_finding_leads_to_its_evidence(owner):
    h.press(owner, "See the slice")
    expect(owner.get_by_text("blind spot: where region = south")).to_be_visible()


def test_charts_and_tables_can_be_saved(owner):
    assert "True class" in saved(owner, "Save Confusion matrix as SVG").read_text()
    assert Image.open(saved(owner, "Save Confusion matrix as PNG")).width >= 1_800
    assert pd.read_csv(saved(owner, "Save Confusion matrix as CSV"), index_col=0).sum().sum() == 2_000
    assert saved(owner, "Save Each class as Markdown").read_text().startswith("| Class | Rows |")
    h.go_to(owner, "Threshold")
    assert "Recall" in saved(owner, "Save Metrics against the threshold as SVG").read_text()
    assert len(Image.open(saved(owner, "Save ROC as PNG")).convert("RGB").getcolors(10**6)) > 20


def test_the_dashboards_scripts_are_sent_compressed(server):
    with urllib.request.urlopen(server.url) as response:
        address = f"{server.url}/{re.search(r'static/js/index[^.]*[.][^.]*[.]js', response.read().decode())[0]}"
    asked = urllib.request.Request(address, headers={"Accept-Encoding": "gzip"})
    with urllib.request.urlopen(asked) as packed, urllib.request.urlopen(address) as plain:
        assert gzip.decompress(packed.read()) == plain.read()


@pytest.mark.parametrize("size", [10, 16])
def test_a_printed_brief_holds_the_whole_matrix(server, new_page, tmp_path, size):
    names = [f"Class{number}_with_a_long_name" for number in range(size)]
    h.open_file(page := new_page(), server, simulated.written(simulated.multiclass(classes=names), tmp_path))
    page.goto(h.create_link(page, "brief"))
    page.emulate_media(media="print")
    sheet, matrix = (page.locator(part).bounding_box() for part in ("main", ".matrix"))
    assert matrix["x"] + matrix["width"] <= sheet["x"] + sheet["width"] + 1
