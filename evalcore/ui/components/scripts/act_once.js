// Presses a button, or scrolls to an element, as soon as it is on the page.
const PATIENCE_MS = 10_000;

const TOP_BAR = "4.5rem";

// Also looks inside components, which have roots of their own.
function find(container, part) {
  const roots = [container, ...[...container.querySelectorAll("*")].map((node) => node.shadowRoot).filter(Boolean)];
  return roots.map((root) => root.querySelector(part)).find(Boolean);
}

export default function ({ data }) {
  window.actsDone ??= new Set();
  if (window.actsDone.has(data.id)) return;
  window.actsDone.add(data.id);
  const start = Date.now();
  (function act() {
    const container = document.querySelector(`.st-key-${data.key}`);
    const part = container && find(container, data.part);
    if (!part) return Date.now() - start < PATIENCE_MS && setTimeout(act, 30);
    if (data.act === "press") return part.click();
    container.style.scrollMarginTop = TOP_BAR;
    container.scrollIntoView({ block: "nearest", behavior: "smooth" });
  })();
}
