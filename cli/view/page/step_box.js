// The box for step text, and its result.

import { segments } from "./controls.js";
import { byId, element } from "./dom.js";
import { isAlike, newLook } from "./look.js";
import { brief } from "./numbers.js";
import { ask, pause, whileBusy } from "./server.js";
import { Grid } from "./space.js";
import { state, update, watch } from "./state.js";
import { stepControls } from "./step_controls.js";
import { stepsIn, withSetting } from "./step_text.js";

const TYPING_MILLISECONDS = 250;
// Quicker steps are left to finish, so that a slider shows results on its way. Slower ones are
// stopped by the request that follows.
const PATIENCE_MILLISECONDS = 400;

const box = byId("steps");
let edits = 0;
let requests = 0;
let underWay = null;
let areControlsStale = false;

/** It takes over the look of the input, or of the last result, if its values are much the same. */
function imageOf(description) {
  const alike = [state.input, state.result].find((other) => other && isAlike(description, other));
  return { ...description, grid: new Grid(description), look: alike?.look ?? newLook(description) };
}

function showControls(text, ranges) {
  const controlsOf = (step, i) =>
    stepControls(step, ranges[i], (key, value) => {
      box.value = withSetting(box.value, i, key, value);
      whileBusy(() => applySoon(0));
    });
  byId("step-controls").replaceChildren(...stepsIn(text).map(controlsOf));
  setControlsStale(false);
}

/** Until new text has been tried, the controls may be for steps that it lacks. */
function setControlsStale(areStale) {
  areControlsStale = byId("step-controls").inert = areStale;
}

function showError(message) {
  Object.assign(byId("step-error"), { textContent: message, hidden: !message });
}

async function apply() {
  const [text, request] = [box.value, ++requests];
  state.isComputing = true;
  byId("step-time").textContent = "working…";
  const reply = await ask("steps", { text }).catch((error) => ({ error }));
  if (request !== requests) return;
  state.isComputing = false;
  showError(reply.error?.message ?? "");
  byId("step-time").textContent = reply.result ? `${brief(1000 * reply.seconds, 2)} ms` : "";
  // A step that lacks a setting is refused, and gets the controls that give it one.
  const isKnown = ({ name }) => state.study.operations.some((each) => each.name === name);
  if (areControlsStale && text === box.value && stepsIn(text).every(isKnown)) {
    showControls(text, reply.ranges ?? []);
  }
  if (reply.error) return;
  byId("outcome").hidden = !reply.result;
  byId("command").textContent = reply.command;
  byId("copy").textContent = "Copy";
  await update({
    result: reply.result && imageOf(reply.result),
    comparison: state.comparison === "before" ? "after" : state.comparison,
  });
}

async function applySoon(milliseconds) {
  const edit = ++edits;
  await pause(milliseconds);
  await underWay;
  if (edit !== edits) return;
  const applied = whileBusy(apply);
  underWay = Promise.race([applied, pause(PATIENCE_MILLISECONDS)]);
}

function onTyped() {
  setControlsStale(true);
  whileBusy(() => applySoon(TYPING_MILLISECONDS));
}

function offerOperations() {
  const select = byId("add-step");
  const optionOf = ({ name, summary }) => element("option", { title: summary }, name);
  select.append(element("option", { value: "" }, "Add a step…"));
  select.append(...state.study.operations.map(optionOf));
  select.onchange = () => {
    box.value = [box.value.trimEnd(), select.value].filter(Boolean).join("\n");
    select.value = "";
    onTyped();
  };
}

export function startStepBox() {
  box.oninput = onTyped;
  offerOperations();
  const labels = { before: "Before", split: "Split", after: "After" };
  const comparison = segments(labels, (choice) => update({ comparison: choice }));
  byId("comparison").append(comparison);
  watch(["comparison"], () => comparison.show(state.comparison));
  byId("copy").onclick = () =>
    whileBusy(async () => {
      await navigator.clipboard.writeText(byId("command").textContent);
      byId("copy").textContent = "Copied";
    });
}
