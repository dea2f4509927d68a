// Draws cases as picture tiles or as cards of text. Every string comes ready-made, and is only ever set as text.
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Puts figures into the places that a worded text has kept for them.
const filled = (text, figures) => text.replace(/\{(\w+)\}/g, (_, name) => figures[name].toLocaleString());

// The standard causes are saved under one name for all languages.
const causeName = (words, cause) => new Map(words.causes).get(cause) ?? cause;

function drawCase(parent, words, one, picture = one.picture) {
  if (picture) add(parent, "img", { src: picture, alt: filled(words.row, { number: String(one.place + 1) }) });
  else if (picture === "") add(parent, "div", { className: "absent", textContent: words.noPicture });
  for (const [name, pieces] of one.texts) {
    const text = add(parent, "div", { className: "text" });
    add(text, "small", { textContent: name });
    pieces.forEach((piece, place) => (place % 2 ? add(text, "mark", { textContent: piece }) : text.append(piece)));
  }
  const facts = add(parent, "div", { className: "facts" });
  for (const [name, value] of [...one.facts, ...(one.review?.cause ? [[words.cause, causeName(words, one.review.cause)]] : [])]) {
    const fact = add(facts, "span");
    add(fact, "small", { textContent: `${name} ` });
    add(fact, "b", { textContent: value });
  }
}

function drawCases(parent, words, cases, onOpen) {
  const grid = add(parent, "div", { className: `cases ${cases[0]?.picture === null ? "texts" : ""} ${onOpen ? "" : "near"}` });
  cases.forEach((one, place) => {
    const tile = add(grid, "div", { className: `case ${one.isWrong ? "wrong" : ""}` });
    drawCase(tile, words, one);
    if (!onOpen) return;
    Object.assign(tile, { role: "button", tabIndex: 0 });
    tile.onclick = () => getSelection().type !== "Range" && onOpen(place);
    tile.addEventListener("keydown", (event) => event.key === "Enter" && onOpen(place));
  });
  return grid;
}
