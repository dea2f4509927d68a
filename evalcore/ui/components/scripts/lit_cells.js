// Frames the cells of the matrix that the open workings use. Python has made a shape for each cell.
export default function ({ data }) {
  function light() {
    const chart = document.querySelector(`.st-key-${data.chart} .js-plotly-plot`);
    if (!chart?.layout) return;
    const open = [...document.querySelectorAll("details.working[open]")];
    const cells = new Set(open.flatMap((working) => working.dataset.lit.split(" ")));
    const lit = [...cells].filter((cell) => cell in data.frames).map((cell) => ({ ...data.frames[cell], name: cell }));
    const shapes = chart.layout.shapes ?? [];
    const names = (some) => some.map((shape) => shape.name).filter(Boolean).join();
    if (names(lit) !== names(shapes)) Plotly.relayout(chart, { shapes: [...shapes.filter((shape) => !shape.name), ...lit] });
    // Streamlit draws the chart anew after a change, without these shapes.
    chart.removeAllListeners("plotly_react");
    chart.on("plotly_react", light);
  }
  light();
  document.addEventListener("toggle", light, true);
  return () => document.removeEventListener("toggle", light, true);
}
