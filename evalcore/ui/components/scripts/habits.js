// Makes the browser follow habits that Streamlit does not.

// People type a choice and click or tab on, without Enter. Streamlit would drop the text.
function takeTypedChoice(event) {
  const box = document.activeElement;
  if (box?.role !== "combobox" || !box.value) return;
  if (event.type === "keydown" ? event.key !== "Tab" : event.target === box || event.target.closest("[role=listbox]")) return;
  const typed = box.value.trim().toLowerCase();
  const options = [...document.querySelectorAll("[role=option]")];
  const those = (test) => options.filter((option) => test(option.textContent.trim().toLowerCase()));
  const begun = those((text) => text.startsWith(typed));
  const option = those((text) => text === typed)[0] ?? those((text) => text === `add: ${typed}`)[0] ?? (begun.length === 1 && begun[0]);
  if (option && option.ariaSelected !== "true") option.click();
}

// A box sends its value just after it is left. A tap on a link would get there first, and the value be lost.
const HEAD_START_MS = 60;
function letTypedValuesGoFirst() {
  let left = -Infinity;
  addEventListener("focusout", (event) => event.composedPath()[0].matches?.("input, textarea") && (left = event.timeStamp), true);
  function hold(event) {
    const link = event.target.closest?.("a[href]");
    const isPlain = event.isTrusted && !event.ctrlKey && !event.metaKey && !event.shiftKey;
    if (!link || !isPlain || event.timeStamp - left > HEAD_START_MS) return;
    event.preventDefault();
    event.stopPropagation();
    setTimeout(() => link.click(), HEAD_START_MS);
  }
  addEventListener("click", hold, true);
}

// A page switch first gives an address without the view, which the server then completes. Back must skip it.
function completeAddressesInPlace() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const isPassing = !location.search || new URLSearchParams(location.search).has("onward");
    const isSamePage = new URL(address, location.href).pathname === location.pathname;
    return isPassing && isSamePage ? history.replaceState(state, title, address) : push(state, title, address);
  };
}

// A pop-up lies at the end of the page, so the keyboard would have to pass everything else to reach it.
const FOCUS_PATIENCE_MS = 3_000;

function focusPopUps() {
  function enter(opener, start) {
    if (document.activeElement !== opener || Date.now() - start > FOCUS_PATIENCE_MS) return;
    const popUp = opener.ariaExpanded === "true" && [...document.querySelectorAll("[data-testid=stPopoverBody]")].pop();
    const controls = popUp ? [...popUp.querySelectorAll("input, textarea, button")] : [];
    controls.find((control) => control.tabIndex >= 0 && !control.disabled)?.focus();
    setTimeout(() => enter(opener, start), 30);
  }
  function follow(event) {
    const opener = event.target.closest?.("[data-testid=stPopoverButton]");
    if (opener && event.detail === 0) enter(opener, Date.now()); // a click without a pointer is a key
  }
  addEventListener("click", follow, true);
}

// A server that has restarted knows no button until it has drawn the page, so the first click would be lost.
// A box is disabled meanwhile. It sends what was typed only when it is left, so the next press enters it once more.
function redrawOnReconnecting() {
  const app = document.querySelector("[data-testid=stApp]");
  let typedIn;
  app.addEventListener("input", (event) => (typedIn = event.target));
  function redraw() {
    if (app.dataset.testConnectionState !== "CONNECTED") return;
    app.addEventListener("pointerdown", () => typedIn?.focus({ preventScroll: true }), { once: true, capture: true });
    window.redrawPage();
  }
  new MutationObserver(redraw).observe(app, { attributeFilter: ["data-test-connection-state"] });
}

// Enter in a box of the review form saves the review, once the box has sent its text. The class is our own.
function saveReviewOnEnter() {
  document.addEventListener("keydown", (event) => {
    const form = event.target.closest?.('[class*="st-key-review_form"]');
    if (event.key !== "Enter" || event.isComposing || !form || !event.target.matches("input:not([role=combobox])")) return;
    setTimeout(() => form.querySelector("button[kind=primary]").click());
  }, true);
}

// Streamlit has no way to lay out by the screen's width. It also cuts a long number short. The classes are our own.
const LAYOUT = `
[data-testid="stVerticalBlock"]:has(> div .long-value):not(:has([data-testid="stVerticalBlock"])) [data-testid="stMetric"] {
  container-type: inline-size;
  [data-testid="stMetricValue"] { font-size: min(1.9rem, 12cqw); }
}
@media (min-width: 768px) { div:has(> .st-key-pages) { display: none; } }
div:has(> .st-key-languages) { position: fixed; top: 0.65rem; right: 3.6rem; width: auto; z-index: 999991; }
@media (768px <= width < 1000px) { div:has(> .st-key-languages) { top: 3.4rem; right: 1rem; } }
@media print { .st-key-languages { display: none; } }
div:has(> [class*="st-key-wide-"]) { min-width: min(100%, 19rem); }`;

export default function ({ data: { isKnownNarrow, language }, setTriggerValue }) {
  document.documentElement.lang = language; // which also picks the right shapes of Chinese characters
  if (!isKnownNarrow && matchMedia("(width < 768px)").matches) setTriggerValue("narrow", true);
  window.redrawPage = () => setTriggerValue("redraw", true);
  if (window.followsHabits) return;
  window.followsHabits = true;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, takeTypedChoice, true);
  document.head.append(Object.assign(document.createElement("style"), { textContent: LAYOUT }));
  letTypedValuesGoFirst();
  completeAddressesInPlace();
  focusPopUps();
  redrawOnReconnecting();
  saveReviewOnEnter();
}
