// A page of cases. A click on one asks for it to be opened.
export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.querySelector(".cases")?.remove();
  drawCases(parentElement, data.words, data.cases, data.opens && ((place) => setTriggerValue("open", [data.start + place])));
}
