// The controls for the 3D view.

import { checkbox, interval, menu, segments, slider } from "./controls.js";
import { byId, element } from "./dom.js";
import { fullRange } from "./look.js";
import { SHOWN, shown, state, update, watch } from "./state.js";
import { TransferEditor } from "./transfer_editor.js";

const MODES = { composite: "Composite", mip: "Maximum", iso: "Surface" };

function clipControls() {
  const ends = ["Right to left", "Front to back", "Feet to head"].map((label, axis) =>
    interval(label, (shares) => update({ clip: state.clip.with(axis, shares) })),
  );
  return element("details", {}, element("summary", {}, "Clip"), ...ends);
}

export function startScenePanel() {
  const modes = segments(MODES, (mode) => update({ mode }));
  const presets = menu("Preset", state.study.presets, (preset) =>
    update({ preset, transfer: null }, shown().look),
  );
  const level = slider("Surface at", { min: 0, max: 1 }, (level) =>
    update({ level }, shown().look),
  );
  const forMode = {
    composite: element("div", { className: "stack" }, presets, ...new TransferEditor().parts),
    mip: element("p", { className: "remark" }, "Black and white are those of the slices."),
    iso: level,
  };
  const switches = element(
    "div",
    { className: "inline" },
    checkbox("Shading", state.isShaded, (isShaded) => update({ isShaded })),
    checkbox("Parallel rays", state.isParallel, (isParallel) => update({ isParallel })),
  );
  const panel = byId("scene-panel");
  panel.append(modes, ...Object.values(forMode), switches, clipControls());

  watch([...SHOWN, "mode", "preset", "level"], () => {
    const { grid, look } = shown();
    const [min, max] = fullRange(shown());
    panel.hidden = grid.isFlat;
    modes.show(state.mode);
    for (const [mode, part] of Object.entries(forMode)) part.hidden = mode !== state.mode;
    presets.show(look.preset);
    level.setSpan({ min, max });
    level.show(look.level);
  });
}
