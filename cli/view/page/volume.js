// Starts the page of `voxlane view IN`.

import { byId, showHeader } from "./dom.js";
import { newLook } from "./look.js";
import { brief } from "./numbers.js";
import { startReadout } from "./readout.js";
import { startScenePanel } from "./scene_panel.js";
import { SceneView } from "./scene_view.js";
import { ask, whileBusy } from "./server.js";
import { HANGINGS } from "./slice_plane.js";
import { SliceView } from "./slice_view.js";
import { Grid } from "./space.js";
import { SHOWN, shown, state, update, watch } from "./state.js";
import { startStepBox } from "./step_box.js";
import { startWindowPanel } from "./window_panel.js";

function factsOf({ grid, type, components }) {
  const sides = (values) => values.slice(0, grid.dimension).map((n) => brief(n, 3)).join(" × ");
  const voxel = components > 1 ? `${components} × ${type}` : type;
  return [sides(grid.size), `${sides(grid.spacing)} mm`, voxel];
}

whileBusy(async () => {
  const study = await ask("describe");
  const [input, labels] = [study.input, study.labels].map(
    (image) => image && { ...image, grid: new Grid(image) },
  );
  input.look = newLook(input, study.preset, study.transfer);
  Object.assign(state, { study, input, labels, point: input.grid.centre });

  showHeader(study, factsOf(input));
  byId("panes").classList.toggle("unplaced", input.grid.isUnplaced);
  watch(SHOWN, () => byId("panes").classList.toggle("flat", shown().grid.isFlat));
  for (const name of Object.keys(HANGINGS)) new SliceView(name);
  new SceneView();
  startReadout();
  startStepBox();
  startWindowPanel();
  startScenePanel();
  await update({ input });
});
