// One case at a time, by keyboard or by tap. Keys act here at once, and edits are sent again until the server has them.
function createReviewer(parent, first, send) {
  const dialog = add(parent, "dialog", { tabIndex: -1, ariaLabel: "One case at a time" });
  const [header, progress] = [add(dialog, "header"), add(dialog, "progress", { max: first.size, ariaLabel: "Cases with a cause" })];
  const [body, footer] = [add(dialog, "div", { className: "body" }), add(dialog, "footer")];
  const title = add(header, "b", { role: "status" });
  const [cases, reviews, causes, history, waiting] = [new Map(), new Map(), [...first.causes], [], []];
  let [data, at, edits, sent, done, isClosed] = [first, first.at, [], 0, first.done, false];

  function button(parent, key, label, onclick) {
    const made = add(parent, "button", { type: "button", onclick: () => (onclick(), dialog.focus()) });
    add(made, "kbd", { textContent: key, ariaHidden: "true" });
    made.append(label);
    return made;
  }

  function box(parent, placeholder, apply) {
    const made = add(parent, "input", { placeholder, ariaLabel: placeholder.replace(/ \(.\)$/, ""), maxLength: 2000 });
    made.onfocus = () => (made.dataset.at = at);
    made.onchange = () => apply(made.value.trim(), Number(made.dataset.at));
    return made;
  }

  const report = () => send({ at, edits, isClosed });
  const reviewOf = (index) => reviews.get(index) ?? cases.get(index).review;

  function write(index, changes) {
    const before = reviewOf(index);
    reviews.set(index, { ...before, ...changes });
    done += Boolean(reviewOf(index).cause) - Boolean(before.cause);
    edits = [...edits, [++sent, index, changes]];
  }

  function edit(index, changes) {
    history.push([index, Object.fromEntries(Object.keys(changes).map((name) => [name, reviewOf(index)[name]]))]);
    write(index, changes);
  }

  function move(to) {
    at = Math.max(0, Math.min(first.size - 1, to));
    draw();
    report();
  }

  function giveCause(cause, index = at) {
    if (cause && !causes.includes(cause)) causes.push(cause);
    edit(index, { cause: cause || null });
    move(cause ? index + 1 : index);
  }

  function undo() {
    if (!history.length) return;
    const [index, changes] = history.pop();
    write(index, changes);
    move(index);
  }

  function close() {
    if (isClosed) return;
    dialog.focus(); // commits what is being typed
    isClosed = true;
    dialog.close();
    report();
  }

  const keys = { ArrowLeft: () => move(at - 1), ArrowRight: () => move(at + 1), Escape: close };
  button(header, "←", "Back", keys.ArrowLeft);
  button(header, "→", "Next", keys.ArrowRight);
  let [choices, note, label] = [];
  if (first.mayReview) {
    button(header, "Z", "Undo", undo);
    choices = add(footer, "div", { className: "line" });
    const line = add(footer, "div", { className: "line" });
    note = box(line, "Note (N)", (text, index) => (edit(index, { note: text || null }), report()));
    const other = box(line, "Another cause (C)", (text, index) => ((other.value = ""), text && giveCause(text, index)));
    Object.assign(keys, { z: undo, 0: () => giveCause(""), n: () => note.focus(), c: () => other.focus() });
    if (first.labels) {
      label = box(line, "Corrected label (L)", (text, index) => (edit(index, { correction: text || null }), report()));
      const known = add(line, "datalist", { id: "labels" });
      first.labels.forEach((value) => add(known, "option", { value }));
      label.setAttribute("list", known.id);
      keys.l = () => label.focus();
    }
    for (let digit = 1; digit <= 9; digit++) keys[digit] = () => causes[digit - 1] && giveCause(causes[digit - 1]);
  }
  button(header, "Esc", "Close", close);

  function press(key) {
    const active = parent.getRootNode().activeElement;
    if (active?.tagName !== "INPUT") return (keys[key] ?? keys[key.toLowerCase()])?.();
    if (key === "Enter" || key === "Escape") return (active.onchange(), dialog.focus());
    if (key.length === 1) active.value += key;
  }

  dialog.addEventListener("cancel", (event) => (event.preventDefault(), close()));
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation(); // Streamlit has keys of its own
    const isTyping = event.target.tagName === "INPUT";
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Tab") return;
    if (isTyping && (event.key === "Enter" || event.key === "Escape")) return (event.preventDefault(), dialog.focus());
    if (isTyping || (event.target.tagName === "BUTTON" && ["Enter", " "].includes(event.key))) return;
    if (!cases.has(at) && event.key !== "Escape") waiting.push(event.key); // its case is still on the way
    else if (keys[event.key] ?? keys[event.key.toLowerCase()]) press(event.key);
    else return;
    event.preventDefault();
  });

  function draw({ isSame = false } = {}) {
    title.textContent = `${(at + 1).toLocaleString()} of ${first.size.toLocaleString()}${first.mayReview ? ` · ${done} with a cause` : ""}`;
    progress.value = first.mayReview ? done : at + 1;
    const [one, detail, scroll] = [cases.get(at), data.at === at ? data.detail : {}, body.scrollTop];
    body.replaceChildren(one ? "" : "Loading…");
    footer.inert = !one;
    if (!one) return;
    const [left, right] = [add(body, "div"), add(body, "div")];
    drawCase(left, { ...one, review: null }, detail.picture ?? one.picture);
    for (const textContent of [data.problem, ...(detail.sentences ?? [])].filter(Boolean)) add(right, "p", { textContent });
    if (detail.neighbours?.length) drawCases(right, detail.neighbours);
    const fields = add(right, "dl");
    for (const [name, value] of detail.fields ?? []) [["dt", name], ["dd", value]].forEach(([tag, textContent]) => add(fields, tag, { textContent }));
    body.scrollTop = isSame ? scroll : 0;
    if (!first.mayReview || isSame) return;
    choices.replaceChildren();
    causes.forEach((cause, place) => {
      button(choices, place < 9 ? place + 1 : "", cause, () => giveCause(cause)).ariaPressed = cause === reviewOf(at).cause;
    });
    note.value = reviewOf(at).note ?? "";
    if (label) label.value = reviewOf(at).correction ?? "";
  }

  dialog.showModal();
  dialog.focus();
  return (next, newSend) => {
    const hadCase = cases.has(at);
    [data, send] = [next, newSend];
    edits = edits.filter(([number]) => number > data.saved);
    data.cases.forEach((one, place) => cases.has(data.start + place) || cases.set(data.start + place, one));
    draw({ isSame: hadCase });
    while (waiting.length && cases.has(at)) press(waiting.shift());
  };
}

export default function ({ parentElement, data, setStateValue }) {
  const send = (message) => setStateValue("message", message);
  parentElement.updateReviewer ??= createReviewer(parentElement, data, send);
  parentElement.updateReviewer(data, send);
}
