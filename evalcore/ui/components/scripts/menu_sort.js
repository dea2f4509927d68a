// Reports “Sort” in a column's menu, which by itself would sort only the rows on the page.
export default function ({ data, setTriggerValue }) {
  let isOurs = false;
  function follow(event) {
    if (event.target.closest?.("canvas, .dvn-scroller")) isOurs = Boolean(event.target.closest(`.st-key-${data.table}`));
    const item = event.type === "click" && isOurs && event.target.closest("[role=menuitem]");
    const order = item && item.textContent.match(/Sort (a|de)scending$/);
    if (order) setTriggerValue("sort", { lines: item.parentElement.innerText.split("\n"), ascending: order[1] === "a" });
  }
  const listening = new AbortController();
  (window.menuSorts ??= {})[data.table]?.abort();
  window.menuSorts[data.table] = listening;
  for (const type of ["pointerdown", "click"]) addEventListener(type, follow, { capture: true, signal: listening.signal });
  return () => listening.abort();
}
