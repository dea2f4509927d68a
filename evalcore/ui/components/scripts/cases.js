// Draws cases as picture tiles or as cards of text. Every string comes ready-made, and is only ever set as text.
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function drawCase(parent, one, picture = one.picture) {
  if (picture) add(parent, "img", { src: picture, alt: `Row ${one.place + 1}` });
  else if (picture === "") add(parent, "div", { className: "absent", textContent: "The picture is missing, or cannot be read" });
  for (const [name, pieces] of one.texts) {
    const text = add(parent, "div", { className: "text" });
    add(text, "small", { textContent: name });
    pieces.forEach((piece, place) => (place % 2 ? add(text, "mark", { textContent: piece }) : text.append(piece)));
  }
  const facts = add(parent, "div", { className: "facts" });
  for (const [name, value] of [...one.facts, ...(one.review?.cause ? [["Cause", one.review.cause]] : [])]) {
    const fact = add(facts, "span");
    add(fact, "small", { textContent: `${name} ` });
    add(fact, "b", { textContent: value });
  }
}

function drawCases(parent, cases, onOpen) {
  const grid = add(parent, "div", { className: `cases ${cases[0]?.picture === null ? "texts" : ""} ${onOpen ? "" : "near"}` });
  cases.forEach((one, place) => {
    const tile = add(grid, "div", { className: `case ${one.isWrong ? "wrong" : ""}` });
    drawCase(tile, one);
    if (!onOpen) return;
    Object.assign(tile, { role: "button", tabIndex: 0 });
    tile.onclick = () => getSelection().type !== "Range" && onOpen(place);
    tile.addEventListener("keydown", (event) => event.key === "Enter" && onOpen(place));
  });
  return grid;
}
