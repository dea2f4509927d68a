// The threshold slider. Every number and sentence comes ready-made in `data`; this only looks them up and draws.

const SVG = "http://www.w3.org/2000/svg";
const PLOT = { width: 250, height: 205, left: 46, right: 20, top: 12, bottom: 38 };
const KEY_PAUSE_MS = 300;
const SHARES = ["0%", "50%", "100%"];
const KEPT_STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity", "font-size"];

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent.namespaceURI === SVG;
  const node = isDrawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// In Latin letters. A Chinese character is about two.
const widthOf = (text) => text.length + (text.match(/[\u2e80-\uffef]/g)?.length ?? 0);
// Every second part between the marks is the name of a field.
const filled = (text, read) => text.split("\x1f").map((part, place) => (place % 2 ? read(part) : part)).join("");
const across = (share) => PLOT.left + share * (PLOT.width - PLOT.left - PLOT.right);
const up = (share) => PLOT.top + (1 - share) * (PLOT.height - PLOT.top - PLOT.bottom);

function drawAxes(svg, plot) {
  SHARES.forEach((text, place) => {
    add(svg, "line", { class: "grid", x1: across(0), x2: across(1), y1: up(place / 2), y2: up(place / 2) });
    add(svg, "text", { x: across(0) - 5, y: up(place / 2) + 4, "text-anchor": "end" }, text);
    add(svg, "text", { x: across(place / 2), y: up(0) + 16, "text-anchor": "middle" }, text);
  });
  add(svg, "text", { x: across(0.5), y: PLOT.height - 6, "text-anchor": "middle" }, plot.x);
  add(svg, "text", { transform: `translate(11 ${up(0.5)}) rotate(-90)`, "text-anchor": "middle" }, plot.y);
}

// A drawing as a file of its own, with its styles written into it, dark on white.
function standalone(svg) {
  svg.classList.add("paper");
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((node, place) => {
    for (const name of KEPT_STYLES) copies[place].setAttribute(name, getComputedStyle(node).getPropertyValue(name));
  });
  svg.classList.remove("paper");
  const { width, height } = svg.viewBox.baseVal;
  for (const [name, value] of Object.entries({ width, height, "font-family": PAPER_FONT })) copy.setAttribute(name, value);
  copy.prepend(add(copy, "rect", { width, height, fill: "white" }));
  return new XMLSerializer().serializeToString(copy);
}

// Each of these draws its part once and returns a function that moves it to a row of a table.
function drawTradeOff(parent, data, width) {
  const [top, floor, strip, steps] = [8, width < 500 ? 150 : 190, 30, data.grid.value.length - 1 || 1];
  const x = (share) => PLOT.left + share * (width - PLOT.left - PLOT.right);
  const y = (share) => floor - share * (floor - top);
  const svg = add(parent, "svg", { class: "trade-off", role: "img", "aria-label": data.words.chartDescription });
  SHARES.forEach((text, place) => {
    add(svg, "line", { class: "grid", x1: x(0), x2: x(1), y1: y(place / 2), y2: y(place / 2) });
    add(svg, "text", { x: x(0) - 5, y: y(place / 2) + 4, "text-anchor": "end" }, text);
  });
  const middle = floor + 10 + strip;
  data.bars.heights.forEach((heights, side) => {
    // Positives rise from the middle line and negatives hang from it, so that neither hides the other.
    const level = (height) => middle + (side ? -strip : strip) * height;
    const tops = heights.map((h, bin) => `${x(data.bars.edges[bin])},${level(h)} ${x(data.bars.edges[bin + 1])},${level(h)}`);
    add(svg, "polygon", { points: `${x(0)},${middle} ${tops.join(" ")} ${x(1)},${middle}`, class: side ? "positives" : "negatives" });
  });
  add(svg, "text", { x: x(0) - 5, y: middle + 4, "text-anchor": "end" }, data.words.scores);
  const bottom = middle + strip;
  for (const [share, text] of data.ticks) add(svg, "text", { x: x(share), y: bottom + 15, "text-anchor": "middle" }, text);
  add(svg, "text", { x: width / 2, y: bottom + 31, "text-anchor": "middle" }, data.words.axis);
  const keys = data.lines.map(([label, , colour]) => [label, { fill: colour }]);
  keys.push([data.truly[1], { class: "positives" }], [data.truly[0], { class: "negatives" }]);
  let [keyX, keyY] = [x(0), bottom + 52];
  for (const [place, [label, look]] of keys.entries()) {
    const [room, isLine] = [34 + 6.3 * widthOf(label), place < data.lines.length];
    if (keyX + room > width + 14) [keyX, keyY] = [x(0), keyY + 18];
    add(svg, "rect", { x: keyX, y: keyY - (isLine ? 5.5 : 9), width: 14, height: isLine ? 3 : 10, ...look });
    add(svg, "text", { x: keyX + 18, y: keyY }, label);
    keyX += room;
  }
  svg.setAttribute("viewBox", `0 0 ${width} ${keyY + 6}`);
  const cut = add(svg, "line", { class: "cut", y1: 0, y2: bottom });
  const dots = data.lines.map(([, field, colour]) => {
    const points = data.grid[field].flatMap((share, step) => (share === null ? [] : [`${x(step / steps).toFixed(1)},${y(share).toFixed(1)}`]));
    add(svg, "polyline", { class: `line ${field}`, stroke: colour, points: points.join(" ") });
    return [add(svg, "circle", { r: 4.5, fill: colour }), field];
  });
  showExports(parent, data.words, data.words.chart, () => standalone(svg));
  return (read, step) => {
    ["x1", "x2"].forEach((end) => cut.setAttribute(end, x(step / steps)));
    for (const [dot, field] of dots) {
      dot.setAttribute("visibility", read(field) === null ? "hidden" : "visible");
      dot.setAttribute("cx", x(step / steps));
      dot.setAttribute("cy", y(read(field)));
    }
  };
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
  showExports(panel, data.words, plot.title, () => standalone(svg));
  return drawCurve(svg, plot, data);
}

// `opened` holds the fields whose working is open, which stay so when the cards are drawn again.
function drawCard(parent, [label, field], data, opened, onToggle) {
  const card = add(parent, "div", { class: "card" });
  add(card, "div", { class: "label" }, label);
  const value = add(card, "div", { class: "value", "data-field": field });
  const note = add(card, "div", { class: "range" });
  const working = Object.assign(add(card, "details"), { open: opened.has(field) });
  add(working, "summary", {}, data.words.working);
  const steps = data.workings[field].steps.map((text) => [add(working, "div"), text]);
  add(working, "div", { class: "range" }, data.words.meanings);
  working.ontoggle = () => (working.open ? opened.add(field) : opened.delete(field), onToggle());
  return (read) => {
    value.textContent = read(field);
    note.textContent = read(`${field}_note`) || "\u00a0";
    for (const [line, text] of steps) line.textContent = `= ${filled(text, read)}`;
  };
}

function drawMatrix(parent, data) {
  const panel = add(parent, "figure");
  add(panel, "figcaption", {}, data.words.matrix);
  const table = add(panel, "table");
  const head = add(table, "tr");
  add(head, "td");
  data.predicted.forEach((label) => add(head, "th", { scope: "col" }, label));
  const cells = [["tn", "fp"], ["fn", "tp"]].flatMap((fields, truth) => {
    const row = add(table, "tr");
    add(row, "th", { scope: "row" }, data.truly[truth]);
    return fields.map((field, predicted) => {
      const cell = add(row, "td", { class: truth === predicted ? "right" : "wrong" });
      const count = add(cell, "b", { "data-field": field });
      add(cell, "span", {}, data.cellNames[truth][predicted]);
      return [count, field];
    });
  });
  return (read) => cells.forEach(([count, field]) => (count.textContent = read(field)));
}

function createSlider(parent, words) {
  const root = add(parent, "div", { class: "evalcore-slider" });
  const top = add(root, "div", { class: "top" });
  const sentence = add(top, "p", { class: "sentence" });
  const box = add(add(top, "label", {}, words.thresholdHeading), "input", { type: "number", step: "any", placeholder: words.noThreshold });
  const range = add(root, "input", { type: "range", min: 0, step: 1, "aria-label": words.threshold });
  const chart = add(root, "div");
  const cards = add(root, "div", { class: "cards" });
  const panels = add(root, "div", { class: "panels" });
  let data, commit, movers, moveChart, shown, width, isHeld, pause;

  const opened = new Set();

  function lightCells() {
    const lit = [...opened].flatMap((field) => data.workings[field].cells);
    panels.querySelectorAll("td b").forEach((count) => count.parentNode.classList.toggle("lit", lit.includes(count.dataset.field)));
  }

  function show(table, row) {
    const read = (field) => table[field]?.[row];
    sentence.textContent = filled(data.sentence, read);
    box.value = read("threshold") === "" ? "" : read("value");
    range.setAttribute("aria-valuetext", read("threshold"));
    [...movers, moveChart].forEach((move) => move(read, range.value));
    shown = [table, row];
  }

  function drawChart() {
    width = root.clientWidth;
    chart.replaceChildren();
    moveChart = drawTradeOff(chart, data, width || 700);
  }

  new ResizeObserver(() => data && root.clientWidth !== width && requestAnimationFrame(() => (drawChart(), show(...shown)))).observe(root);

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
    [cards, panels].forEach((part) => part.replaceChildren());
    drawChart();
    movers = [
      ...data.cards.map((card) => drawCard(cards, card, data, opened, lightCells)),
      ...(data.lacksMatrix ? [] : [drawMatrix(panels, data)]),
      ...data.plots.map((plot) => drawPlot(panels, plot, data)),
    ];
    lightCells();
    range.max = data.grid.value.length - 1;
    if (isHeld || pause) return show(data.grid, range.value);
    range.value = data.start;
    show(data.now, 0);
  };
}

// Draws the slider in `parent`, or updates the one that is there. `onCommit` gets the threshold on release.
function showSlider(parent, data, onCommit) {
  if (parent.sliderWord !== data.words.threshold) {
    parent.querySelector(".evalcore-slider")?.remove();
    [parent.updateSlider, parent.sliderWord] = [createSlider(parent, data.words), data.words.threshold];
  }
  parent.updateSlider(data, onCommit);
}
