// Labelled controls. Each calls `change` for the user's input, and has a `show` for other changes.

import { element } from "./dom.js";
import { brief, roundBelow } from "./numbers.js";

function row(label, ...controls) {
  return element("div", { className: "row" }, element("span", {}, label), ...controls);
}

/** With a box for the exact number, which may lie beyond the slider's ends. */
export function slider(label, span, change) {
  const range = element("input", { type: "range", ariaLabel: label });
  const box = element("input", { type: "number", step: "any", ariaLabel: label, placeholder: "–" });
  const made = row(label, range, box);
  made.setSpan = ({ min, max, step = roundBelow((max - min) / 200) }, first = 0) => {
    // A slider's steps count from its least value, so that must be round too.
    const least = first + Math.floor((min - first) / step) * step;
    Object.assign(range, { min: brief(least, 12), max, step });
  };
  made.show = (value) => {
    made.classList.toggle("unset", value === null);
    range.value = value ?? range.min;
    box.value = value === null ? "" : brief(value);
    if (box.value.length > 7) box.value = value.toExponential(1).replace("+", "");
  };
  const take = ({ target: { valueAsNumber: value } }) => {
    if (!Number.isFinite(value)) return;
    made.show(value);
    change(value);
  };
  range.oninput = box.onchange = take;
  made.setSpan(span, span.min);
  return made;
}

/** Two ends from 0 to 1, which cannot cross. */
export function interval(label, change) {
  const end = (value) => element("input", { type: "range", min: 0, max: 100, value });
  const [low, high] = [end(0), end(100)];
  const tell = () => change([low.value / 100, high.value / 100]);
  low.oninput = () => {
    low.value = Math.min(low.value, high.value - 4);
    tell();
  };
  high.oninput = () => {
    high.value = Math.max(high.value, low.valueAsNumber + 4);
    tell();
  };
  low.ariaLabel = `${label}, start`;
  high.ariaLabel = `${label}, end`;
  return row(label, element("div", { className: "interval" }, low, high));
}

/** Shown with null, it says that the user has gone on from its choices. */
export function menu(label, choices, change) {
  const select = element(
    "select",
    { ariaLabel: label, onchange: () => change(select.value) },
    element("option", { value: "", hidden: true, disabled: true }, "custom"),
    ...choices.map((choice) => element("option", {}, choice)),
  );
  return Object.assign(row(label, select), { show: (choice) => (select.value = choice ?? "") });
}

/** `labels` has the text for each choice. */
export function segments(labels, change) {
  const buttons = Object.entries(labels).map(([value, label]) =>
    element("button", { value, onclick: () => change(value) }, label),
  );
  const show = (choice) => buttons.forEach((each) => (each.ariaPressed = each.value === choice));
  return Object.assign(element("div", { className: "segments" }, ...buttons), { show });
}

export function checkbox(label, checked, change) {
  const box = element("input", { type: "checkbox", checked, onchange: () => change(box.checked) });
  return element("label", {}, box, label);
}
