// Reports where in the matrix a click or a tap fell. Plotly's own selection lags one tap behind on a touch screen.
export default function ({ data, setTriggerValue }) {
  function pick(event) {
    const area = event.target.closest(`.st-key-${data.chart}`)?.querySelector(".nsewdrag")?.getBoundingClientRect();
    if (!area) return;
    const cell = [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height];
    if (cell.every((share) => share >= 0 && share < 1)) setTriggerValue("cell", cell);
  }
  window.stopPickingCells?.();
  addEventListener("click", pick, true);
  return (window.stopPickingCells = () => removeEventListener("click", pick, true));
}
