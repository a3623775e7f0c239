// Vectors and grids, in LPS millimetres.

import { clamp } from "./numbers.js";

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const scaled = (a, factor) => a.map((part) => part * factor);
export const sum = (...vectors) => vectors.reduce((a, b) => a.map((part, i) => part + b[i]));
export const minus = (a, b) => a.map((part, i) => part - b[i]);
export const length = (a) => Math.hypot(...a);
export const unit = (a) => scaled(a, 1 / length(a));
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** The part of `a` that is square to the unit vector `normal`. */
export const across = (a, normal) => minus(a, scaled(normal, dot(a, normal)));

/** The numbers by which three vectors add up to `target`. */
export function weightsOf(target, [a, b, c]) {
  const volume = dot(a, cross(b, c));
  return [cross(b, c), cross(c, a), cross(a, b)].map((face) => dot(target, face) / volume);
}

/** The sides of the patient that a unit vector points to, the chief one first: "L", or "LP". */
export function sideLetters(direction) {
  return [0, 1, 2]
    .filter((axis) => Math.abs(direction[axis]) > 0.25)
    .sort((a, b) => Math.abs(direction[b]) - Math.abs(direction[a]))
    .map((axis) => (direction[axis] > 0 ? "LPS" : "RAI")[axis])
    .join("");
}

const ORDERS = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

export class Grid {
  constructor({ size, spacing, origin, direction }) {
    Object.assign(this, { size, spacing, origin });
    this.isFlat = size[2] === 1;
    this.dimension = this.isFlat ? 2 : 3;
    // As from a photograph's file, which says nothing of the patient's sides.
    this.isUnplaced = this.isFlat && `${origin};${direction}` === "0,0,0;1,0,0,0,1,0,0,0,1";
    this.axes = [0, 1, 2].map((axis) => [0, 3, 6].map((row) => direction[row + axis]));
    this.steps = this.axes.map((axis, i) => scaled(axis, spacing[i]));
    this.centre = this.pointAt(size.map((count) => (count - 1) / 2));
    this.corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
      this.pointAt(size.map((count, axis) => ((bits >> axis) & 1) * count - 0.5)),
    );
  }

  pointAt(index) {
    return sum(this.origin, ...this.steps.map((step, axis) => scaled(step, index[axis])));
  }

  /** Of the nearest voxel, which may lie outside. */
  indexAt(point) {
    return weightsOf(minus(point, this.origin), this.steps).map(Math.round);
  }

  contains(index) {
    return index.every((i, axis) => i >= 0 && i < this.size[axis]);
  }

  /** The centre of the nearest voxel that there is. */
  snap(point) {
    return this.pointAt(this.indexAt(point).map((i, axis) => clamp(i, 0, this.size[axis] - 1)));
  }

  /** For each of three directions, a different one of the grid's axes: the closest in all. */
  axesAlong(directions) {
    const fit = (order) =>
      order.reduce((total, axis, i) => total + dot(this.axes[axis], directions[i]) ** 2, 0);
    return ORDERS.reduce((best, order) => (fit(order) > fit(best) ? order : best));
  }
}
