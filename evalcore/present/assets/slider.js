// The threshold slider. Every number and sentence comes ready-made in `data`; this only looks them up and draws.

const SVG = "http://www.w3.org/2000/svg";
const PLOT = { width: 250, height: 205, left: 46, right: 16, top: 12, bottom: 38 };
const KEY_PAUSE_MS = 300;

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent.namespaceURI === SVG;
  const node = isDrawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

const across = (share) => PLOT.left + share * (PLOT.width - PLOT.left - PLOT.right);
const up = (share) => PLOT.top + (1 - share) * (PLOT.height - PLOT.top - PLOT.bottom);

function drawAxes(svg, plot) {
  const share = (place, ticks) => place / (ticks.length - 1);
  (plot.yTicks ?? []).forEach((text, place, ticks) => {
    const y = up(share(place, ticks));
    add(svg, "line", { class: "grid", x1: across(0), x2: across(1), y1: y, y2: y });
    add(svg, "text", { x: across(0) - 5, y: y + 4, "text-anchor": "end" }, text);
  });
  plot.xTicks.forEach((text, place, ticks) => {
    add(svg, "text", { x: across(share(place, ticks)), y: up(0) + 16, "text-anchor": "middle" }, text);
  });
  add(svg, "text", { x: across(0.5), y: PLOT.height - 6, "text-anchor": "middle" }, plot.x);
  if (plot.y) add(svg, "text", { transform: `translate(11 ${up(0.5)}) rotate(-90)`, "text-anchor": "middle" }, plot.y);
}

// Each of these draws its part once and returns a function that moves it to a row of a table.

function drawHistogram(svg, plot) {
  const { edges, heights } = plot.bars;
  [1, 0].forEach((side) => {
    // Positives rise from the middle line and negatives hang from it, so that neither hides the other.
    const level = (height) => up(0.5 + (side ? 0.5 : -0.5) * height);
    const tops = heights[side].map((h, bin) => `${across(edges[bin])},${level(h)} ${across(edges[bin + 1])},${level(h)}`);
    const points = `${across(0)},${level(0)} ${tops.join(" ")} ${across(1)},${level(0)}`;
    add(svg, "polygon", { points, class: side ? "positives" : "negatives" });
    const place = `translate(${across(0) - 10} ${level(0.6)}) rotate(-90)`;
    add(svg, "text", { transform: place, "text-anchor": "middle" }, plot.sides[side]);
  });
  const marker = add(svg, "line", { class: "cut", y1: up(0), y2: up(1) });
  return (read) => ["x1", "x2"].forEach((end) => marker.setAttribute(end, across(read(plot.at))));
}

function drawCurve(svg, plot, data) {
  const [x, y] = plot.curve;
  if (plot.guide) {
    const [x1, y1, x2, y2] = plot.guide;
    add(svg, "line", { class: "guide", x1: across(x1), y1: up(y1), x2: across(x2), y2: up(y2) });
  }
  const points = data.grid[x].flatMap((share, step) => {
    const height = data.grid[y][step];
    return share === null || height === null ? [] : [`${across(share).toFixed(1)},${up(height).toFixed(1)}`];
  });
  add(svg, "polyline", { class: "curve", points: points.join(" ") });
  const marker = add(svg, "circle", { class: "marker", r: 6 });
  return (read) => {
    marker.setAttribute("visibility", read(x) === null || read(y) === null ? "hidden" : "visible");
    marker.setAttribute("cx", across(read(x)));
    marker.setAttribute("cy", up(read(y)));
  };
}

function drawPlot(parent, plot, data) {
  const panel = add(parent, "figure");
  add(panel, "figcaption", {}, plot.title);
  const svg = add(panel, "svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": plot.title });
  drawAxes(svg, plot);
  return (plot.bars ? drawHistogram : drawCurve)(svg, plot, data);
}

function drawCard(parent, [label, field]) {
  const card = add(parent, "div", { class: "card" });
  add(card, "div", { class: "label" }, label);
  const value = add(card, "div", { class: "value", "data-field": field });
  const note = add(card, "div", { class: "note" });
  return (read) => {
    value.textContent = read(field);
    note.textContent = read(`${field}_note`) || "\u00a0";
  };
}

function drawMatrix(parent, data) {
  const panel = add(parent, "figure");
  add(panel, "figcaption", {}, "Confusion matrix");
  const table = add(panel, "table");
  const head = add(table, "tr");
  add(head, "td");
  data.classes.forEach((label) => add(head, "th", { scope: "col" }, `Predicted ${label}`));
  const cells = [["tn", "fp"], ["fn", "tp"]].flatMap((fields, truth) => {
    const row = add(table, "tr");
    add(row, "th", { scope: "row" }, `Truly ${data.classes[truth]}`);
    return fields.map((field, predicted) => {
      const cell = add(row, "td", { class: truth === predicted ? "right" : "wrong" });
      const count = add(cell, "b", { "data-field": field });
      add(cell, "span", {}, data.cellNames[truth][predicted]);
      return [count, field];
    });
  });
  return (read) => cells.forEach(([count, field]) => (count.textContent = read(field)));
}

function createSlider(parent) {
  const root = add(parent, "div", { class: "evalcore-slider" });
  const sentence = add(root, "p", { class: "sentence" });
  const controls = add(root, "div", { class: "controls" });
  const track = add(controls, "div", { class: "track" });
  const range = add(track, "input", { type: "range", min: 0, step: 1, "aria-label": "Threshold" });
  const ticks = add(track, "div", { class: "ends" });
  const box = add(add(controls, "label", {}, "Threshold"), "input", { type: "number", step: "any", placeholder: "none" });
  const cards = add(root, "div", { class: "cards" });
  const panels = add(root, "div", { class: "panels" });
  let data, commit, movers, isHeld, pause;

  function show(table, row) {
    const read = (field) => table[field]?.[row];
    sentence.textContent = data.sentence.map((part) => (Array.isArray(part) ? read(part[0]) : part)).join("");
    box.value = read("threshold") === "" ? "" : read("value");
    range.setAttribute("aria-valuetext", read("threshold"));
    movers.forEach((move) => move(read));
  }

  function send() {
    pause = null;
    commit?.(data.grid.value[range.value]);
  }

  range.addEventListener("pointerdown", () => (isHeld = true));
  ["pointerup", "pointercancel"].forEach((type) => range.addEventListener(type, () => setTimeout(() => (isHeld = false))));
  range.addEventListener("input", () => show(data.grid, range.value));
  range.addEventListener("change", () => {
    // Every arrow key is a change, so those are sent after a pause.
    clearTimeout(pause);
    if (isHeld) send();
    else pause = setTimeout(send, KEY_PAUSE_MS);
  });
  range.addEventListener("blur", () => pause && (clearTimeout(pause), send()));
  box.addEventListener("change", () => {
    const typed = box.valueAsNumber;
    if (!Number.isFinite(typed)) return;
    if (commit) return commit(typed);
    const gaps = data.grid.value.map((value) => Math.abs(value - typed));
    range.value = gaps.indexOf(Math.min(...gaps));
    show(data.grid, range.value);
  });

  return (newData, onCommit) => {
    [data, commit] = [newData, onCommit];
    root.style.setProperty("--right", data.colours[0]);
    root.style.setProperty("--wrong", data.colours[1]);
    [ticks, cards, panels].forEach((part) => part.replaceChildren());
    data.ticks.forEach((text) => add(ticks, "span", {}, text));
    movers = [
      ...data.cards.map((card) => drawCard(cards, card)),
      drawMatrix(panels, data),
      ...data.plots.map((plot) => drawPlot(panels, plot, data)),
    ];
    range.max = data.grid.value.length - 1;
    if (isHeld || pause) return show(data.grid, range.value);
    range.value = data.start;
    show(data.now, 0);
  };
}

// Draws the slider in `parent`, or updates the one that is there. `onCommit` gets the threshold on release.
function showSlider(parent, data, onCommit) {
  parent.updateSlider ??= createSlider(parent);
  parent.updateSlider(data, onCommit);
}
