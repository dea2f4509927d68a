// Reports which cell of the matrix was clicked, tapped or chosen by keyboard, as shares of its width and height.
// Plotly's own selection lags one tap behind on a touch screen.
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export default function ({ parentElement, data, setTriggerValue }) {
  const area = () => document.querySelector(`.st-key-${data.chart} .nsewdrag`)?.getBoundingClientRect();
  const size = [data.cells[0].length, data.cells.length];

  function pick(event) {
    const box = event.target.closest(`.st-key-${data.chart}`) && area();
    if (!box) return;
    const cell = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    if (cell.every((share) => share >= 0 && share < 1)) setTriggerValue("cell", cell);
  }

  // The keyboard's stop is a frame that lies over one cell while it has the focus.
  const frame = parentElement.querySelector("button") ?? parentElement.appendChild(document.createElement("button"));
  frame.style.cssText = "position: absolute; width: 0; height: 0; padding: 0; border: 0; background: none; pointer-events: none; outline: 3px solid var(--st-text-color); outline-offset: -3px; opacity: 0";

  function goTo(cell) {
    frame.cell = cell.map((place, axis) => Math.max(0, Math.min(size[axis] - 1, place)));
    frame.ariaLabel = data.cells[frame.cell[1]][frame.cell[0]];
    const box = frame.matches(":focus") && area();
    if (!box) return;
    const [width, height] = [box.width / size[0], box.height / size[1]];
    frame.style.translate = "none";
    const home = frame.getBoundingClientRect();
    const translate = `${box.left + frame.cell[0] * width - home.left}px ${box.top + frame.cell[1] * height - home.top}px`;
    Object.assign(frame.style, { width: `${width}px`, height: `${height}px`, translate, opacity: 1 });
  }

  function step(by) {
    goTo(frame.cell.map((place, axis) => place + by[axis]));
    frame.scrollIntoView({ block: "center" });
  }

  frame.ariaLive = "polite";
  frame.onfocus = () => step([0, 0]);
  frame.onblur = () => (frame.style.opacity = 0);
  frame.onclick = () => setTriggerValue("cell", frame.cell.map((place, axis) => (place + 0.5) / size[axis]));
  frame.onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    step(STEPS[event.key]);
  };
  goTo(frame.cell ?? [0, 0]);

  window.stopPickingCells?.();
  addEventListener("click", pick, true);
  return (window.stopPickingCells = () => removeEventListener("click", pick, true));
}
