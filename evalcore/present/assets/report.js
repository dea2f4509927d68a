// Draws the report's figures and sliders from the data embedded beside them.

const { figures, sliders, config } = JSON.parse(document.getElementById("report-data").textContent);

function drawFigures() {
  const font = { color: getComputedStyle(document.body).color, family: "system-ui, sans-serif" };
  const grid = { gridcolor: "rgba(138, 145, 156, 0.25)" };
  const template = { layout: { font, xaxis: grid, yaxis: grid } };
  document.querySelectorAll("[data-figure]").forEach((node) => {
    const { data, layout } = structuredClone(figures[node.dataset.figure]);
    Plotly.newPlot(node, data, { ...layout, template }, config);
  });
}

document.querySelectorAll("[data-slider]").forEach((node) => showSlider(node, sliders[node.dataset.slider]));
drawFigures();
["(prefers-color-scheme: dark)", "print"].forEach((query) => matchMedia(query).addEventListener("change", drawFigures));
