// A look is how an image's values are shown: `window`, `windowName`, `transfer`, `preset`, `level`.

import { postAbout, update } from "./state.js";

/** In Hounsfield units. */
const CT_WINDOWS = {
  "ct-soft-tissue": [-160, 240],
  "ct-angiography": [-150, 650],
  "ct-bone": [-500, 1300],
  "ct-brain": [0, 80],
  lung: [-1350, 150],
};

export const WINDOW_NAMES = ["auto", "full range", ...Object.keys(CT_WINDOWS)];

export function fullRange({ min, max }) {
  return [min, max > min ? max : min + Math.max(1, Math.abs(min))];
}

/** All but the rarest values. The lowest bin does not count: it is often most of the image. */
function usualRange(image) {
  const { lower, upper, counts } = image.histogram;
  const total = counts.slice(1).reduce((a, b) => a + b, 0);
  const binAt = (share) => {
    let passed = 0;
    return counts.findIndex((count, bin) => bin > 0 && (passed += count) >= share * total);
  };
  const [first, last] = [binAt(0.005), binAt(0.995)];
  if (image.is_colour || first === last) return fullRange(image);
  const edge = (bin) => lower + ((upper - lower) * bin) / counts.length;
  return [first === 1 ? Math.max(image.min, lower) : edge(first), Math.min(edge(last + 1), image.max)];
}

export function namedWindow(name, image) {
  const window = CT_WINDOWS[name] ?? (name === "auto" ? usualRange(image) : fullRange(image));
  return { window, windowName: name };
}

/** `transfer` may be null, and is then fetched when it is first needed. */
export function newLook(image, preset = "auto", transfer = null) {
  const window = namedWindow(preset in CT_WINDOWS ? preset : "auto", image);
  return { ...window, preset: transfer ? null : preset, transfer, level: null };
}

/** Whether `image` is best seen just as `other` is, as after smoothing. */
export function isAlike(image, other) {
  const [spread, otherSpread] = [image, other].map(({ variance }) => Math.sqrt(variance));
  return (
    image.is_colour === other.is_colour &&
    Math.abs(image.mean - other.mean) <= 0.35 * otherSpread &&
    spread >= 0.6 * otherSpread &&
    spread <= 1.5 * otherSpread
  );
}

/** Fetches what the 3D view lacks. It is false if the image has been replaced meanwhile. */
export async function completeLook(image) {
  const { look } = image;
  while (!look.transfer || look.level === null) {
    const name = look.preset ?? "auto";
    const response = await postAbout(image, "preset", { name });
    if (!response) return false;
    const { transfer, level } = await response.json();
    if (name !== (look.preset ?? "auto")) continue;
    update({ transfer: look.transfer ?? transfer, level: look.level ?? level }, look);
  }
  return true;
}
