"""Every kind of click, timed in the page from the user's last input to the frame after the script has finished."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Page, TimeoutError

from benchmarks.browser.load import peak_memory
from benchmarks.data import models_csv
from benchmarks.markdown import duration, memory, table
from tests.browser import harness as h

_STOPWATCH = """
for (const type of ["pointerup", "keydown", "change"])
  addEventListener(type, () => (window.asked = performance.now()), true);
new MutationObserver(([change]) => {
  if (change.target.dataset.testScriptState === "notRunning")
    requestAnimationFrame(() => setTimeout(() => (window.answered = performance.now())));
}).observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] });
new MutationObserver(() => {
  // The cards' digits may stay the same, but not the counts in the sentence that is drawn with them.
  const first = [...document.querySelectorAll("[data-testid=stMetric], p[style*='1.2rem']")].slice(0, 4);
  const cards = first.length > 2 && first.map((card) => card.textContent).join();
  if (cards && cards !== window.cards)
    requestAnimationFrame(() => setTimeout(() => (window.carded = performance.now())));
  window.cards = cards;
}).observe(document, { subtree: true, childList: true, characterData: true });
"""
_DRAG = """async (slider) => {
  const frames = 180, start = await new Promise(requestAnimationFrame);
  let end;
  for (let frame = 0; frame < frames; frame++) {
    slider.value = (slider.max * frame) / frames;
    slider.dispatchEvent(new Event("input"));
    end = await new Promise(requestAnimationFrame);
  }
  return (1000 * frames) / (end - start);
}"""
# On the Overview, new cards come first, and the findings fill their place afterwards.
_WITH_FINDINGS = ("Upload", "Overview: switch model", "Narrow the dashboard")


def _steps(page: Page, path: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    def typed(role: str, name: str, text: str) -> None:
        page.get_by_role(role, name=name).first.fill(text)
        page.keyboard.press("Enter")

    def slide(share: float) -> None:
        h.hold_slider(page, share)
        page.mouse.up()

    def choose(label: str, option: str) -> None:
        with suppress(TimeoutError):  # a list closes if the page is still scrolling to the last result
            page.set_default_timeout(5_000)
            return h.choose(page, label, option)
        page.set_default_timeout(60_000)
        return h.choose(page, label, option)

    def tick(label: str) -> Callable[[], object]:
        return page.get_by_text(label, exact=True).first.click

    yield "Upload", lambda: (h.upload(page, path), page.locator(".js-plotly-plot").wait_for())
    yield "Overview: a cell's rows", lambda: h.click_cell(page, 0, 1, 2)
    yield "Overview: the largest cell's rows", lambda: h.click_cell(page, 0, 0, 2)
    yield "Overview: more metrics", lambda: h.unfold(page, "More metrics")
    yield "Overview: switch model", lambda: choose("Model", "score_b")
    yield "Open Threshold", lambda: h.go_to(page, "Threshold")
    yield "Threshold: release the slider", lambda: slide(0.6)
    yield "Threshold: least cost", tick("Least cost")
    yield "Threshold: a cost column", lambda: choose("A miss costs", "The row's amount")
    yield "Threshold: apply", lambda: h.press(page, "Use this threshold")
    yield "Threshold: gains", lambda: h.unfold(page, "Gains")
    yield "Threshold: the decision rule", lambda: h.unfold(page, "Decision rule")
    yield "Open Slices", lambda: h.go_to(page, "Slices")
    yield "Slices: by group", tick("By group")
    yield "Slices: another column", lambda: choose("Group by", "amount")
    yield "Open Mistakes", lambda: h.go_to(page, "Mistakes")
    yield "Mistakes: next page", lambda: h.press(page, "Next page")
    yield "Mistakes: open a row", lambda: h.tick_row(page, 10)
    yield "Mistakes: save a review", lambda: (page.get_by_role("textbox", name="Note").fill("x"), h.press(page, "Save"))
    yield "Mistakes: filter", lambda: choose("Kind of error", "false alarm")
    yield "Mistakes: search", lambda: typed("textbox", "Search", "north")
    yield "Mistakes: suspect labels", tick("Suspect labels")
    yield "Open Compare", lambda: h.go_to(page, "Compare")
    yield "Compare: broken rows", tick("Rows it broke")
    yield "Compare: same recall", lambda: choose("Thresholds", "The baseline's recall")
    yield "Open Share", lambda: h.go_to(page, "Share")
    yield "Share: create a link", lambda: h.press(page, "Create a link")
    yield "Open Overview", lambda: h.go_to(page, "Overview")
    h.press(page, "Filter")
    h.choose(page, "Column", "age")
    typed("spinbutton", "From", "40")
    h.settle(page)
    yield "Narrow the dashboard", lambda: h.press(page, "Narrow the dashboard")


def _tour(
    page: Page, server: h.Server, path: Path, received: bytearray, pause: int
) -> Iterator[tuple[str, float, int]]:
    h.visit(page, server.url)
    for name, act in _steps(page, path):
        page.wait_for_timeout(pause)
        before = len(received)
        act()
        page.set_default_timeout(60_000)
        page.wait_for_function("() => window.answered > window.asked")
        h.settle(page)
        answered, carded = page.evaluate("[window.answered, window.carded].map((at) => (at - window.asked) / 1000)")
        if name in _WITH_FINDINGS:
            yield f"{name}, to the cards", carded, 0
            name, answered = f"{name}, to the findings", max(answered, carded)
        yield name, answered, len(received) - before


def clicks(sizes: list[int], repeats: int, pause: int) -> str:
    """`pause` is how many milliseconds a person looks at the result before the next click."""
    seconds: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    sent: dict[int, int] = defaultdict(int)
    with tempfile.TemporaryDirectory() as folder, h.Server(Path(folder)) as server, h.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        page.add_init_script(_STOPWATCH)
        _, received = h.record_traffic(page)
        list(_tour(page, server, models_csv(sizes[0], 2), received, 0))  # imports and the browser's cache
        for rows in sizes * repeats:
            for name, taken, size in _tour(page, server, models_csv(rows, 2), received, pause):
                seconds[name][rows].append(taken)
                sent[rows] += size
        peak = peak_memory(server)
        h.go_to(page, "Threshold")
        frame_rate = page.get_by_role("slider").evaluate(_DRAG)
    medians = {name: [statistics.median(times[rows]) for rows in sizes] for name, times in seconds.items()}
    lines = [
        [name, duration(first), *(f"{duration(t)} ({t / first:.1f}x)" for t in rest)]
        for name, (first, *rest) in medians.items()
    ]
    lines.append(["Sent to the browser, all steps", *(f"{sent[rows] / repeats / 1e6:.1f} MB" for rows in sizes)])
    times_table = table(["Click", *(f"{rows:,} rows" for rows in sizes)], lines)
    return (
        f"{times_table}\n\nThe slider, moved on every frame at {sizes[-1]:,} rows: {frame_rate:.0f} frames a "
        f"second. The server peaked at {memory(peak)}."
    )
