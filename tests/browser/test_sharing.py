import re
import struct
import time
import urllib.error
import urllib.request

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import evalcore
from evalcore.view.view import View
from evalcore.workspace.access import Link, Visitor
from evalcore.workspace.store import Store
from tests import simulated, subscribers
from tests.browser import harness as h

PAGES = ("", "library", "columns", "overview", "threshold", "mistakes", "slices", "compare", "share")
VIEWER_PAGES = ("overview", "threshold", "slices", "compare")
OUR_ELEMENTS = {"include": [[f"[data-testid={name}]"] for name in ("stHtml", "stMetric", "stBidiComponentIsolated")]}


@pytest.fixture
def owner(server, new_page, tmp_path):
    page = new_page()
    h.open_file(page, server, simulated.written(simulated.binary(), tmp_path))
    return page


def unfold_all(page):
    for _ in range(page.locator("details:not([open]) > summary").count()):
        page.locator("details:not([open]) > summary").first.click()
        h.settle(page)


def test_a_viewer_sees_the_owners_numbers_and_changes_nothing(owner, new_page):
    h.go_to(owner, "Threshold")
    h.hold_slider(owner, 0.3)
    owner.mouse.up()
    owner.wait_for_url(re.compile("thresholds="))
    link = h.create_link(owner)
    h.go_to(owner, "Overview")

    viewer = new_page()
    h.visit(viewer, link)
    assert h.cards(viewer) == h.cards(owner)
    assert viewer.locator("[data-testid=stTopNavLink]:visible").all_inner_texts() == [
        page.title() for page in VIEWER_PAGES
    ]
    h.go_to(viewer, "Threshold")
    h.hold_slider(viewer, 0.8)
    viewer.mouse.up()
    viewer.wait_for_url(re.compile("own=1"))
    h.go_to(viewer, "Overview")
    assert h.cards(viewer) != h.cards(owner)

    h.press(viewer, "Share this view")
    third = new_page()
    h.visit(third, viewer.get_by_label("Text to copy").input_value())
    assert h.cards(third) == h.cards(viewer)
    h.visit(third, link)
    assert h.cards(third) == h.cards(owner)


def test_a_stranger_and_dead_links_see_nothing_on_any_page(server, owner, new_page):
    revoked, id = h.create_link(owner), re.search(r"e=([\w-]+)", owner.url)[1]
    open_tab = new_page()
    h.visit(open_tab, revoked)
    h.press(owner, "Revoke")
    expect(open_tab.get_by_text("was revoked")).to_be_visible()
    expect(open_tab.locator("[data-testid=stMetric]")).to_have_count(0)

    key = next(cookie["value"] for cookie in owner.context.cookies() if cookie["name"] == "evalcore_key")
    expired = Store(server.folder / "data").share(
        Visitor.with_key(key), id, Link("Secret", View(), expires=time.time())
    )
    stranger = new_page()
    _, received = h.record_traffic(stranger)
    server.restart()
    for query in (f"e={id}", revoked.partition("?")[2], f"link={expired.token}"):
        for page in reversed(PAGES):
            h.visit(stranger, f"{server.url}/{page}?{query}")
            assert "Ask its owner" in h.main_text(stranger) or (page in ("", "library") and query.startswith("e="))
    assert not re.search(b"predictions.csv|score_a|Secret", received)


def test_no_traffic_of_a_link_without_rows_holds_a_row(server, owner, new_page):
    link, viewer = h.create_link(owner), new_page()
    _, received = h.record_traffic(viewer)
    for page in ("mistakes", *VIEWER_PAGES):
        h.visit(viewer, link.replace("overview", page) + '&own=1&where=["id=0"]&cost_fp=1&cost_fn=amount')
        unfold_all(viewer)
    h.go_to(viewer, "Slices")
    viewer.get_by_role("tab", name="By group").click()
    for column in ("region", "amount", "day"):
        h.choose(viewer, "Group by", column)
    assert b"south" in received
    for secret in (simulated.MARKER.encode(), b"987654", b"987,654", b"0.0012347", struct.pack("d", 0.0012347)):
        assert secret not in received

    _, received = h.record_traffic(owner)
    h.visit(owner, owner.url.replace("share", "mistakes"))
    assert simulated.MARKER.encode() in received


def unfold_report(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    expect(page.locator(".js-plotly-plot")).to_have_count(page.locator("[data-figure]").count())


def test_text_that_looks_like_markup_stays_text(server, new_page, tmp_path):
    bait = f"{server.url}/bait"
    image, tag, anchor = f"![x]({bait})", f'<img src="{bait}">', f'<a href="{bait}">$x$</a>'
    frame = simulated.binary().replace({"region": {"south": anchor, "north": image}})
    frame["actual"] = frame.actual.map({0: tag, 1: image})
    frame = frame.rename(columns={"region": f"[a]({bait})", "score_a": f"score {anchor}", "score_b": f"score {image}"})
    page = new_page()
    addresses, _ = h.record_traffic(page)
    h.open_file(page, server, simulated.written(frame, tmp_path, "![x](bait) <b>bold.csv"))
    h.go_to(page, "Share")
    page.get_by_role("textbox", name="Note").fill(f"{image} {tag} =1+1")
    h.press(page, "Create a link")
    link = h.create_link(page)
    with page.expect_download() as download:
        h.press(page, "Download the report")
    download.value.save_as(tmp_path / "report.html")

    for address in [*(page.url.replace("share", name) for name in PAGES), link]:
        h.visit(page, address)
        unfold_all(page)
        assert (
            page.locator(
                "a[href*=bait]:not([data-testid]), a[*|href*=bait]:not([data-testid]), img[src*=bait], .katex"
            ).count()
            == 0
        )
    assert f"{image} {tag} =1+1" in h.main_text(page)
    assert "![x](bait) <b>bold.csv" in h.main_text(page)
    page.goto((tmp_path / "report.html").as_uri())
    unfold_report(page)
    assert page.locator("a:not([href^='#']), img").count() == 0
    page.goto(link.replace("overview", "brief"))
    assert f"{image} {tag} =1+1" in page.inner_text("main")
    assert page.locator("a[href*=bait], img").count() == 0
    assert not any(address.endswith("bait") for address in addresses)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_shared_view_fits_a_phone_and_passes_axe(owner, new_page, scheme):
    link = h.create_link(owner)
    phone = new_page(viewport={"width": 390, "height": 844}, color_scheme=scheme, bypass_csp=True)
    for page in VIEWER_PAGES:
        h.visit(phone, link.replace("overview", page))
        assert phone.locator("[data-testid=stMain]").evaluate("main => main.scrollWidth") <= 390
        found = Axe().run(phone, context=OUR_ELEMENTS).response["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")] == []


def test_the_report_works_offline(new_page, tmp_path):
    evalcore.report(evalcore.compare(simulated.binary()), tmp_path / "report.html")
    page, errors = new_page(offline=True), []
    addresses, _ = h.record_traffic(page)
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    unfold_report(page)
    assert page.locator(".js-plotly-plot").count() == page.locator("[data-figure]").count() > 5
    before = page.locator("[data-slider]").inner_text()
    h.hold_slider(page, 0.2)
    assert page.locator("[data-slider]").inner_text() != before
    assert (addresses, errors) == ([page.url], [])
    assert [
        one["id"] for one in Axe().run(page).response["violations"] if one["impact"] in ("serious", "critical")
    ] == []


def test_a_server_killed_while_saving_an_upload_loses_nothing(server, owner, tmp_path):
    saved, address, files = h.cards(owner), owner.url, server.folder / "data" / "files"
    kept = set(files.iterdir())
    large = simulated.written(pd.concat([simulated.binary()] * 400), tmp_path, "large.csv")
    h.go_to(owner, "Upload")
    h.upload(owner, large)
    deadline = time.monotonic() + 120
    while set(files.iterdir()) == kept and time.monotonic() < deadline:
        time.sleep(0.001)
    server.kill()
    assert set(files.iterdir()) != kept
    server.start()
    h.visit(owner, address)
    assert h.cards(owner) == saved
    assert set(files.iterdir()) == kept


def test_the_server_answers_only_to_its_own_name_and_hides_its_metrics(server):
    with urllib.request.urlopen(server.url) as response:
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    for path, headers in (
        ("/", {"Host": "other.example"}),
        ("/", {"Origin": "http://other.example"}),
        ("/_stcore/metrics", {}),
    ):
        with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
            urllib.request.urlopen(urllib.request.Request(server.url + path, headers=headers))
        refusal.value.close()


@pytest.mark.parametrize("task", [subscribers.overconfident, subscribers.multiclass, subscribers.quantiles])
def test_a_sign_off_prints_on_two_pages(task, new_page, tmp_path):
    result = evalcore.evaluate(simulated.written(subscribers.with_people(task, 1.2), tmp_path))
    words = "It decides who is offered a discount. " * 8
    evalcore.report(result, tmp_path / "report.html", purpose=words, limits=words, signer=["Owner", "Head of risk"])
    page = new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert 1 <= page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") <= 2
