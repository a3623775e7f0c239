// Where a slice lies in the patient, and on the screen.

import { across, cross, dot, length, minus, scaled, sum, unit, weightsOf } from "./space.js";

const BODY_AXES = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const MARGIN = 24; // pixels, for the side letters

/** As a radiologist hangs them. Each has the body's axis, and the sign, of `right` and `down`. */
export const HANGINGS = {
  axial: { right: [0, 1], down: [1, 1], through: 2 },
  coronal: { right: [0, 1], down: [2, -1], through: 1 },
  sagittal: { right: [1, 1], down: [2, -1], through: 0 },
};

/** Which of the grid's axes runs closest to one of the body's. */
export const gridAxisFor = (grid, bodyAxis) => grid.axesAlong(BODY_AXES)[bodyAxis];

/** The grid's own slice through `point` that is closest to a hanging: its voxels stay sharp. */
export class SlicePlane {
  /** `view` has a `zoom`, and the `pan` in mm from the grid's centre. `size` is in pixels. */
  constructor(grid, hanging, point, view, size) {
    const along = ([bodyAxis, sign]) => {
      const axis = grid.axes[gridAxisFor(grid, bodyAxis)];
      return scaled(axis, axis[bodyAxis] * sign < 0 ? -1 : 1);
    };
    this.right = unit(along(hanging.right));
    this.down = unit(across(along(hanging.down), this.right));
    this.normal = cross(this.right, this.down);
    this.size = size;

    const fits = [this.right, this.down].map((direction, i) => {
      const places = grid.corners.map((corner) => dot(corner, direction));
      const room = Math.max(size[i] - 2 * MARGIN, size[i] / 2);
      return room / (Math.max(...places) - Math.min(...places));
    });
    this.pixelsPerMm = view.zoom * Math.min(...fits);
    const [x, y] = view.pan;
    const middle = sum(grid.centre, scaled(this.right, x), scaled(this.down, y));
    this.centre = sum(point, across(minus(middle, point), this.normal));
  }

  /** The pixels that a vector spans. */
  pixelsOf(vector) {
    return [this.right, this.down].map((direction) => dot(vector, direction) * this.pixelsPerMm);
  }

  placeOf(point) {
    return this.pixelsOf(minus(point, this.centre)).map((offset, i) => offset + this.size[i] / 2);
  }

  pointAt(place) {
    const [x, y] = place.map((pixels, i) => (pixels - this.size[i] / 2) / this.pixelsPerMm);
    return sum(this.centre, scaled(this.right, x), scaled(this.down, y));
  }

  /**
   * The samples to ask for, of what is visible of any grid, or null if nothing is. They are its
   * voxels if it lies along the plane, and are thinned where they are finer than the screen.
   */
  latticeOn(grid, maxSide) {
    const axes = grid.axesAlong([this.right, this.down, this.normal]).slice(0, 2);
    const steps = axes.map((axis) => across(grid.steps[axis], this.normal));
    const anchor = sum(this.centre, across(minus(grid.origin, this.centre), this.normal));
    const extentOf = (points, i) => {
      const places = points.map((p) => weightsOf(minus(p, anchor), [...steps, this.normal])[i]);
      return [Math.min(...places), Math.max(...places)];
    };
    const [width, height] = this.size;
    const screen = [[0, 0], [width, 0], [0, height], [width, height]].map((p) => this.pointAt(p));
    const [x, y] = steps.map((step, i) => {
      const [image, seen] = [extentOf(grid.corners, i), extentOf(screen, i)];
      const first = Math.max(Math.ceil(image[0]), Math.floor(seen[0]));
      const voxels = Math.min(Math.floor(image[1]), Math.ceil(seen[1])) - first + 1;
      const perPixel = 1 / (length(step) * this.pixelsPerMm * devicePixelRatio);
      const stride = Math.max(1, Math.floor(perPixel), Math.ceil(voxels / maxSide));
      const count = Math.ceil(voxels / stride);
      return { start: scaled(step, first), step: scaled(step, stride), count };
    });
    if (x.count < 1 || y.count < 1) return null;
    const origin = sum(anchor, x.start, y.start);
    const isAligned = axes.every((axis) => Math.abs(dot(grid.axes[axis], this.normal)) < 1e-6);
    return {
      origin,
      right: x.step,
      down: y.step,
      size: [x.count, y.count],
      interpolation: isAligned && grid.contains(grid.indexAt(origin)) ? "nearest" : "linear",
    };
  }
}
