// One case at a time, by keyboard or by tap. Keys act here at once, and the outbox sees to it that they are saved.
const LATE_MS = 2_000; // an edit that has waited this long is said to be unsaved

function createReviewer(parent, first, send) {
  const { words } = first;
  const dialog = add(parent, "dialog", { tabIndex: -1, ariaLabel: words.title });
  const [header, progress] = [add(dialog, "header"), add(dialog, "progress", { max: first.size, ariaLabel: words.progress })];
  const [body, footer] = [add(dialog, "div", { className: "body" }), add(dialog, "footer")];
  const title = add(header, "b", { role: "status" });
  const warning = add(footer, "p", { className: "warning", role: "alert" });
  const [cases, reviews, causes, history, waiting] = [new Map(), new Map(), [...first.causes], [], []];
  let [data, at, done, isClosed] = [first, first.at, first.done, false];
  const outbox = () => window.reviewOutboxes?.[first.evaluation];

  function button(parent, key, label, onclick) {
    const made = add(parent, "button", { type: "button", onclick: () => (onclick(), dialog.focus()) });
    add(made, "kbd", { textContent: key, ariaHidden: "true" });
    made.append(label);
    return made;
  }

  // Leaving a box keeps what was typed, for the case that was open when typing began. Only Esc drops it.
  function box(parent, key, name, apply) {
    const made = add(parent, "input", { placeholder: `${name} (${key})`, ariaLabel: name, maxLength: 2000 });
    let [index, before] = [];
    made.onfocus = () => ([index, before] = [at, made.value]);
    made.onblur = () => {
      if (made.value !== before) apply(made.value.trim(), index);
      before = made.value;
    };
    made.cancel = () => (made.value = before);
    // A reload leaves the box without a blur.
    addEventListener("pagehide", () => made.getRootNode().activeElement === made && made.onblur());
    return made;
  }

  const report = () => send({ at, isClosed });
  const reviewOf = (index) => reviews.get(index) ?? cases.get(index).review;

  function write(index, changes) {
    const before = reviewOf(index);
    reviews.set(index, { ...before, ...changes });
    done += Boolean(reviewOf(index).cause) - Boolean(before.cause);
    outbox().add(cases.get(index).place, changes);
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

  function setCause(typed, index) {
    const isTyped = (name) => name.toLowerCase() === typed.toLowerCase();
    const cause = causes.find(isTyped) ?? causes.find((known) => isTyped(causeName(words, known))) ?? typed;
    if (cause && !causes.includes(cause)) causes.push(cause);
    edit(index, { cause: cause || null });
  }

  function giveCause(cause) {
    setCause(cause, at);
    move(cause ? at + 1 : at);
  }

  function undo() {
    if (!history.length) return;
    const [index, changes] = history.pop();
    write(index, changes);
    move(index);
  }

  function close() {
    if (isClosed) return;
    dialog.focus(); // keeps what is being typed
    isClosed = true;
    dialog.close();
    report();
  }

  const keys = { ArrowLeft: () => move(at - 1), ArrowRight: () => move(at + 1), Escape: close };
  button(header, "←", words.back, keys.ArrowLeft);
  button(header, "→", words.next, keys.ArrowRight);
  let [choices, note, other, label] = [];
  if (first.mayReview) {
    button(header, "Z", words.undo, undo);
    choices = add(footer, "div", { className: "line" });
    const line = add(footer, "div", { className: "line" });
    note = box(line, "N", words.note, (text, index) => edit(index, { note: text || null }));
    other = box(line, "C", words.otherCause, (text, index) => {
      other.value = "";
      if (text) setCause(text, index);
      drawStatus();
    });
    Object.assign(keys, { z: undo, 0: () => giveCause(""), n: () => note.focus(), c: () => other.focus() });
    if (first.labels) {
      label = box(line, "L", words.correction, (text, index) => edit(index, { correction: text || null }));
      const known = add(line, "datalist", { id: "labels" });
      first.labels.forEach((value) => add(known, "option", { value }));
      label.setAttribute("list", known.id);
      keys.l = () => label.focus();
    }
    for (let digit = 1; digit <= 9; digit++) keys[digit] = () => causes[digit - 1] && giveCause(causes[digit - 1]);
  }
  button(header, "Esc", words.close, close);

  function leave(box, key) {
    if (key === "Escape") box.cancel();
    const movesOn = box === other && box.value.trim();
    dialog.focus();
    if (movesOn) move(at + 1);
  }

  function press(key) {
    const active = parent.getRootNode().activeElement;
    if (active?.tagName !== "INPUT") return (keys[key] ?? keys[key.toLowerCase()])?.();
    if (key === "Enter" || key === "Escape") return leave(active, key);
    if (key.length === 1) active.value += key;
  }

  dialog.addEventListener("cancel", (event) => (event.preventDefault(), close()));
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation(); // Streamlit has keys of its own
    const isTyping = event.target.tagName === "INPUT";
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Tab") return;
    if (isTyping && (event.key === "Enter" || event.key === "Escape")) return (event.preventDefault(), leave(event.target, event.key));
    if (isTyping || (event.target.tagName === "BUTTON" && ["Enter", " "].includes(event.key))) return;
    if (!cases.has(at) && event.key !== "Escape") waiting.push(event.key); // its case is still on the way
    else if (keys[event.key] ?? keys[event.key.toLowerCase()]) press(event.key);
    else return;
    event.preventDefault();
  });

  function drawStatus() {
    title.textContent = filled(words.position, { number: at + 1, total: first.size, done });
    progress.value = first.mayReview ? done : at + 1;
    const late = new Set(outbox()?.waiting().filter((edit) => Date.now() - edit.made > LATE_MS).map((edit) => edit.place)).size;
    const unsaved = late ? [filled(late === 1 ? words.oneUnsaved : words.manyUnsaved, { count: late })] : [];
    const said = [...unsaved, ...data.problems].join("\n");
    if (warning.textContent !== said) warning.textContent = said;
    if (!first.mayReview || !cases.has(at)) return;
    label?.setCustomValidity(data.refused[cases.get(at).place] === label.value ? words.refused : "");
    // A button that is being pressed must stay, so they are only ever added to.
    causes.forEach((cause, place) => {
      const choice = choices.children[place] ?? button(choices, place < 9 ? place + 1 : "", causeName(words, cause), () => giveCause(cause));
      choice.ariaPressed = cause === reviewOf(at).cause;
    });
  }

  function draw({ isSame = false } = {}) {
    drawStatus();
    const [one, detail, scroll] = [cases.get(at), data.at === at ? data.detail : {}, body.scrollTop];
    body.replaceChildren(one ? "" : words.loading);
    footer.inert = !one;
    if (!one) return;
    const [left, right] = [add(body, "div"), add(body, "div")];
    drawCase(left, words, { ...one, review: null }, detail.picture ?? one.picture);
    for (const textContent of (detail.sentences ?? []).filter(Boolean)) add(right, "p", { textContent });
    if (detail.neighbours?.length) drawCases(right, words, detail.neighbours);
    const fields = add(right, "dl");
    for (const [name, value] of detail.fields ?? []) [["dt", name], ["dd", value]].forEach(([tag, textContent]) => add(fields, tag, { textContent }));
    body.scrollTop = isSame ? scroll : 0;
    if (!first.mayReview || isSame) return;
    note.value = reviewOf(at).note ?? "";
    if (label) label.value = reviewOf(at).correction ?? "";
    drawStatus();
  }

  const watch = setInterval(() => (dialog.isConnected && !isClosed ? drawStatus() : clearInterval(watch)), 500);
  dialog.showModal();
  dialog.focus();
  return (next, newSend) => {
    const hadCase = cases.has(at);
    [data, send] = [next, newSend];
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
