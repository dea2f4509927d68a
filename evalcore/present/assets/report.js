// Draws the figures and sliders from the data embedded beside them. A served page fetches plotly when first needed.
const { figures, sliders, files, config, words } = JSON.parse(document.getElementById("report-data").textContent);
const WATCH_MS = 4_000;
const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
let plotlyLoading;

function plotly() {
  plotlyLoading ??= window.Plotly ?? new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: document.body.dataset.plotly, onload, onerror }));
  }).catch(() => (plotlyLoading = undefined));
  return plotlyLoading;
}

function drawFigures() {
  const font = { color: getComputedStyle(document.body).color, family: "system-ui, sans-serif" };
  const grid = { gridcolor: "rgba(138, 145, 156, 0.25)" };
  const template = { layout: { font, xaxis: grid, yaxis: grid } };
  each("[data-figure]", async (node) => {
    if (node.closest("details:not([open])")) return;
    await plotly();
    const { data, layout } = structuredClone(figures[node.dataset.figure]);
    Plotly.newPlot(node, data, { ...layout, template }, config);
  });
}

function follow(event) {
  event.preventDefault();
  const place = document.getElementById(event.target.getAttribute("href").slice(1));
  place.open = true;
  place.scrollIntoView({ behavior: "smooth" });
}

function lightCells() {
  const lit = [...document.querySelectorAll("details.working[open]")].flatMap((working) => working.dataset.lit.split(" "));
  each("[data-cell]", (cell) => cell.classList.toggle("lit", lit.includes(cell.dataset.cell)));
}

// An open brief clears itself once its link is revoked or has expired.
async function watch() {
  const answer = document.hidden ? null : await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (answer && (answer.status === 404 || answer.type === "opaqueredirect")) location.reload();
}

each("[data-slider]", (node) => showSlider(node, sliders[node.dataset.slider]));
each("[data-name]", (node) => {
  const figure = figures[node.dataset.exportFigure];
  showExports(node, words, node.dataset.name, figure && (async () => (await plotly(), figureSvg(figure))), files[node.dataset.exportFiles]);
});
each("a[href^='#']", (link) => link.addEventListener("click", follow));
each("details.working", (details) => details.addEventListener("toggle", lightCells));
each("details:not(.working)", (details) => details.addEventListener("toggle", drawFigures));
drawFigures();
["(prefers-color-scheme: dark)", "print"].forEach((query) => matchMedia(query).addEventListener("change", drawFigures));
if (document.body.dataset.plotly && location.protocol.startsWith("http")) {
  each(".explore", (link) => (link.href = `overview${location.search}`));
  each("[hreflang]", (link) => {
    const query = new URLSearchParams(location.search);
    query.set("lang", link.hreflang);
    link.href = `?${query}`;
  });
  setInterval(watch, WATCH_MS);
}
