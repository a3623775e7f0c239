// Sliders and menus for a step's parameters. The text stays the one record of the steps.

import { menu, slider } from "./controls.js";
import { element } from "./dom.js";
import { fullRange } from "./look.js";
import { state } from "./state.js";

const LEVELS = ["lower", "upper", "weak", "strong", "value", "from_lower", "from_upper"];
const PLACES = ["index", "start", "size", "seeds"];
const MOST_SLIDERS_FOR_A_LIST = 4;

/** A guess at what is worth trying. `entering` is the range of the values that the step gets. */
function spanOf({ name, values, unit, default: usual }, value, entering) {
  const { grid, components } = state.input;
  const twice = 2 * Math.abs(value ?? 0);
  if (LEVELS.includes(name)) {
    const [min, max] = fullRange(entering ? { min: entering[0], max: entering[1] } : state.input);
    return { min: Math.min(min, value ?? min), max: Math.max(max, value ?? max) };
  }
  if (values.startsWith("integer")) {
    const whole = (min, max) => ({ min, max, step: 1 });
    if (name === "order") return whole(0, 2);
    if (name === "iterations") return whole(1, Math.min(200, Math.max(20, twice)));
    if (name === "radius") return whole(0, Math.min(50, Math.max(8, twice)));
    if (name === "min_size") return whole(0, Math.max(1000, twice));
    if (name === "index" && !unit) return whole(0, Math.max(2, components - 1));
    if (PLACES.includes(name)) return whole(0, Math.max(...grid.size));
    return whole(name === "count" || name === "factor" ? 1 : 0, Math.max(8, twice));
  }
  const finest = Math.min(...grid.spacing.slice(0, grid.dimension));
  const wide = unit === "mm" ? 10 * finest : 4 * Math.abs(parseFloat(usual) || 0);
  const max = Math.max(twice, wide) || 1;
  return { min: value < 0 ? -max : max / 50, max };
}

/** One for each number, if the value is a short list. */
function slidersFor(parameter, text, entering, change) {
  const parts = text.split(",");
  const isList = parameter.values.includes(",...");
  if (parts.length > MOST_SLIDERS_FOR_A_LIST || (isList && !text)) return [];
  return parts.map((part, i) => {
    const value = Number.isFinite(parseFloat(part)) ? parseFloat(part) : null;
    const suffix = parts.length === 1 ? "" : ` ${isList ? i + 1 : "xyz"[i]}`;
    const made = slider(parameter.name + suffix, { min: 0, max: 1 }, (number) => {
      parts[i] = number;
      change(parts.join(","));
    });
    made.setSpan(spanOf(parameter, value, entering));
    made.show(value);
    return made;
  });
}

function controlsFor(parameter, text, entering, change) {
  const isNumeric = /^(number|integer)/.test(parameter.values);
  if (isNumeric) return slidersFor(parameter, text, entering, change);
  if (!parameter.values.includes("|")) return [];
  const made = menu(parameter.name, parameter.values.split("|"), change);
  made.show(text || null);
  return [made];
}

/** `change` gets a key and its new value. What the text leaves alone is mostly folded away. */
export function stepControls({ name, settings }, entering, change) {
  const operation = state.study.operations.find((each) => each.name === name);
  const [chief, others] = [[], []];
  operation.parameters.forEach((parameter, place) => {
    const { name: key, help, unit } = parameter;
    const text = (settings.get(key)?.value ?? parameter.default).replaceAll('"', "");
    const controls = controlsFor(parameter, text, entering, (value) => change(key, value));
    for (const control of controls) control.title = [key, unit, help].filter(Boolean).join(" · ");
    const isChief = settings.has(key) || place === 0 || (place === 1 && LEVELS.includes(key));
    (isChief ? chief : others).push(...controls);
  });
  const more = element("details", {}, element("summary", {}, "More"), ...others);
  more.hidden = others.length === 0;
  const title = element("h3", { title: operation.summary }, name);
  return element("div", { className: "step" }, title, ...chief, more);
}
