// The controls for the slices.

import { checkbox, menu, slider } from "./controls.js";
import { byId, element } from "./dom.js";
import { WINDOW_NAMES, namedWindow } from "./look.js";
import { SHOWN, shown, state, update, watch } from "./state.js";

const UNIT_SPAN = { min: 0, max: 1, step: 0.01 };

function levelAndWidth() {
  const [lower, upper] = shown().look.window;
  return { level: (lower + upper) / 2, width: upper - lower };
}

function setWindow({ level, width }) {
  // A window with no width is refused, by showing the old one again.
  const window = width > 0 ? [level - width / 2, level + width / 2] : shown().look.window;
  update({ window, windowName: null }, shown().look);
}

export function startWindowPanel() {
  const names = menu("Window", WINDOW_NAMES, (name) =>
    update(namedWindow(name, shown()), shown().look),
  );
  const level = slider("Level", UNIT_SPAN, (level) => setWindow({ ...levelAndWidth(), level }));
  const width = slider("Width", UNIT_SPAN, (width) => setWindow({ ...levelAndWidth(), width }));
  const labels = slider("Labels", UNIT_SPAN, (labelOpacity) => update({ labelOpacity }));
  labels.show(state.labelOpacity);
  labels.hidden = !state.labels;
  const switches = element(
    "div",
    { className: "inline" },
    checkbox("Smooth", state.isSmooth, (isSmooth) => update({ isSmooth })),
    checkbox("Crosshair", state.hasCrosshair, (hasCrosshair) => update({ hasCrosshair })),
  );
  byId("window-panel").append(element("div", {}, names, level, width, labels), switches);

  watch([...SHOWN, "window"], () => {
    const { lower: min, upper: max } = shown().histogram;
    const now = levelAndWidth();
    names.show(shown().look.windowName);
    level.setSpan({ min, max });
    level.show(now.level);
    width.setSpan({ min: (max - min) / 200, max: max - min });
    width.show(now.width);
  });
}
