// What the parts of the volume's page share. They `update` it, and `watch` it.

import { Overtaken, post } from "./server.js";

export const state = {
  study: null, // as the server describes it
  input: null, // an image: its description, with a `grid` and a `look`
  labels: null,
  result: null, // of the steps
  isComputing: false,
  comparison: "split", // or "before", or "after"
  split: 0.5, // of a pane's width
  point: null, // where the slices cross
  pointer: null, // where the pointer is over a slice
  isSmooth: true,
  hasCrosshair: true,
  labelOpacity: 0.5,
  mode: "composite",
  isShaded: true,
  isParallel: false,
  clip: [[0, 1], [0, 1], [0, 1]], // shares of the extent towards L, P and S
};

const watchers = [];

/** Topics are the keys of `state`, and of a look. */
export function watch(topics, listener) {
  watchers.push({ topics, listener });
}

/** `target` is the state, or a look. The promise is of the work that the watchers begin. */
export function update(changes, target = state) {
  Object.assign(target, changes);
  const told = watchers.filter(({ topics }) => topics.some((topic) => topic in changes));
  return Promise.all(told.map(({ listener }) => listener()));
}

/** The topics by which `shown` and `isSplit` change. */
export const SHOWN = ["input", "result", "comparison"];

export const shown = () => (state.comparison !== "before" && state.result) || state.input;

export const hasSameDimension = (a, b) => a.grid.isFlat === b.grid.isFlat;

export const isSplit = () =>
  state.comparison === "split" && !!state.result && hasSameDimension(state.input, state.result);

/** Gives null if this page's own newer steps have replaced the image. */
export async function postAbout(image, route, fields) {
  try {
    return await post(route, { image: image.id, ...fields });
  } catch (error) {
    if (!(error instanceof Overtaken)) throw error;
    if (state.isComputing || image !== state.result) return null;
    throw new Error("Another tab's steps have replaced this result. Edit yours to get it back.");
  }
}
