// One image's part of a slice. It holds values, so that a new window needs nothing from the server.

import { postAbout, state } from "./state.js";

function paintWindowed(pixels, values, [lower, upper]) {
  const count = pixels.length / 4;
  const components = values.length / count;
  const nextComponent = components > 1 ? 1 : 0;
  const gain = 255 / (upper - lower);
  for (let i = 0; i < count; ++i) {
    for (let c = 0; c < 3; ++c) {
      pixels[4 * i + c] = (values[i * components + c * nextComponent] - lower) * gain;
    }
    pixels[4 * i + 3] = 255;
  }
}

/** Each label is a tint with a firmer edge. */
function paintLabels(pixels, labels, width) {
  const palette = state.study.label_palette;
  labels.forEach((label, i) => {
    if (!(label > 0)) return;
    const colour = palette[(label - 1) % palette.length];
    const isInner = [-1, 1, -width, width].every((step) => (labels[i + step] ?? label) === label);
    pixels.set([colour >> 16, (colour >> 8) & 255, colour & 255, isInner ? 110 : 255], 4 * i);
  });
}

export class SliceLayer {
  #asked = null;
  #slice = null;
  #picture = null;
  #paintedWindow = null;

  /** `image` may be null, for none. */
  async load(image, plane) {
    const lattice = image && plane.latticeOn(image.grid, state.study.max_side);
    if (lattice && image === state.labels) lattice.interpolation = "nearest";
    // Rounded, since a move within the plane changes the last bits.
    const asked = JSON.stringify([image?.id, lattice], (_, v) => v?.toFixed?.(9) ?? v);
    if (asked === this.#asked) return;
    if (lattice) {
      const response = await postAbout(image, "slice", lattice);
      if (!response) return;
      this.#slice = { image, lattice, values: new Float32Array(await response.arrayBuffer()) };
    } else {
      this.#slice = null;
    }
    this.#asked = asked;
    this.#picture = null;
  }

  #paint() {
    const { image, lattice, values } = this.#slice;
    const pixels = new ImageData(...lattice.size);
    if (image === state.labels) paintLabels(pixels.data, values, pixels.width);
    else paintWindowed(pixels.data, values, image.look.window);
    this.#picture = new OffscreenCanvas(...lattice.size);
    this.#picture.getContext("2d").putImageData(pixels, 0, 0);
    this.#paintedWindow = image.look?.window;
  }

  /** What was loaded last, where it now belongs: so a pan or a zoom shows at once. */
  draw(context, plane) {
    if (!this.#slice) return;
    const { image, lattice } = this.#slice;
    if (!this.#picture || this.#paintedWindow !== image.look?.window) this.#paint();
    context.save();
    context.imageSmoothingEnabled = state.isSmooth;
    context.transform(
      ...plane.pixelsOf(lattice.right),
      ...plane.pixelsOf(lattice.down),
      ...plane.placeOf(lattice.origin),
    );
    context.drawImage(this.#picture, -0.5, -0.5);
    context.restore();
  }
}
