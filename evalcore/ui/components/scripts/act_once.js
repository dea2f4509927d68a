// Presses a button, or scrolls to an element, as soon as it is on the page.
const PATIENCE_MS = 10_000;

export default function ({ data }) {
  window.actsDone ??= new Set();
  if (window.actsDone.has(data.id)) return;
  window.actsDone.add(data.id);
  const start = Date.now();
  (function act() {
    const found = document.querySelector(`.st-key-${data.key} ${data.part}`);
    if (!found) return Date.now() - start < PATIENCE_MS && setTimeout(act, 30);
    if (data.act === "press") found.click();
    else found.closest(`.st-key-${data.key}`).scrollIntoView({ block: "nearest", behavior: "smooth" });
  })();
}
