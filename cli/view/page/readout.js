// The position and the value under the pointer, or else where the slices cross.

import { byId } from "./dom.js";
import { brief } from "./numbers.js";
import { coalesced } from "./server.js";
import { SHOWN, isSplit, postAbout, shown, state, watch } from "./state.js";

async function valueAt(image, point) {
  const index = image.grid.indexAt(point);
  const response = image.grid.contains(index) && (await postAbout(image, "voxel", { index }));
  if (!response) return "–";
  // What is not finite comes as text.
  const text = (value) => (typeof value === "number" ? brief(value, 6) : value);
  return (await response.json()).map(text).join(", ");
}

async function refresh() {
  const { grid } = shown();
  const point = state.pointer ?? grid.snap(state.point);
  const images = isSplit() ? [state.input, state.result] : [shown()];
  const [label, ...values] = await Promise.all([
    state.labels && valueAt(state.labels, point),
    ...images.map((image) => valueAt(image, point)),
  ]);
  const index = grid.indexAt(point);
  const decimals = Math.max(1, 1 - Math.floor(Math.log10(Math.min(...grid.spacing))));
  byId("position").value = point.map((mm) => mm.toFixed(Math.min(decimals, 12))).join(", ");
  byId("index").value = grid.contains(index) ? index.slice(0, grid.dimension).join(", ") : "–";
  byId("value").value = values.join(" → ");
  byId("label").value = label ?? "";
  byId("label").parentElement.hidden = !state.labels;
}

export function startReadout() {
  watch([...SHOWN, "point", "pointer"], coalesced(refresh));
}
