// One of the three slices, and what the pointer does in it.

import { byId, clearedContext, element, onDrag, onWheel, placeIn } from "./dom.js";
import { brief, clamp, roundBelow } from "./numbers.js";
import { Pane } from "./pane.js";
import { coalesced } from "./server.js";
import { SliceLayer } from "./slice_layer.js";
import { HANGINGS, SlicePlane, gridAxisFor } from "./slice_plane.js";
import { scaled, sum } from "./space.js";
import { SHOWN, hasSameDimension, isSplit, shown, state, update, watch } from "./state.js";

const HINT = "Wheel: slice  ·  Right-drag: window  ·  Ctrl-wheel: zoom  ·  Shift-drag: pan";
const SLICES_FOR_KEY = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

/** The slices that show as a vertical and a horizontal line in each. */
const CROSSED_BY = {
  axial: ["sagittal", "coronal"],
  coronal: ["sagittal", "axial"],
  sagittal: ["coronal", "axial"],
};

function drawCrosshair(context, [x, y], [width, height], names) {
  const [gap, margin] = [10, 30];
  const colours = names.map((name) => getComputedStyle(byId(name)).getPropertyValue("--plane"));
  context.globalAlpha = 0.6;
  context.fillStyle = colours[0];
  context.fillRect(Math.floor(x), margin, 1, Math.max(0, y - gap - margin));
  context.fillRect(Math.floor(x), y + gap, 1, Math.max(0, height - y - gap - margin));
  context.fillStyle = colours[1];
  context.fillRect(margin, Math.floor(y), Math.max(0, x - gap - margin), 1);
  context.fillRect(x + gap, Math.floor(y), Math.max(0, width - x - gap - margin), 1);
  context.globalAlpha = 1;
}

function drawRuler(context, { size: [, height], pixelsPerMm }) {
  const mm = roundBelow(90 / pixelsPerMm);
  Object.assign(context, { fillStyle: "#c6ccd4", shadowColor: "#000", shadowBlur: 3 });
  context.fillRect(12, height - 12, mm * pixelsPerMm, 2);
  context.fillText(`${brief(mm)} mm`, 12, height - 17);
}

export class SliceView {
  #view = { zoom: 1, pan: [0, 0] };
  #layers = { main: new SliceLayer(), before: new SliceLayer(), labels: new SliceLayer() };
  #load = coalesced(() => this.#loadLayers());
  #name;
  #pane;
  #divider;
  #hover = null; // the pointer's last event, while it is over the pane

  constructor(name) {
    this.#name = name;
    const title = name[0].toUpperCase() + name.slice(1);
    this.#pane = new Pane(name, title, HINT, () => this.#refresh());
    const sides = ["Before", "After"].map((text) => element("span", {}, text));
    this.#divider = element("div", { className: "divider", hidden: true }, ...sides);
    this.#pane.canvas.after(this.#divider);
    this.#listen();
    watch([...SHOWN, "point"], () => this.#refresh());
    watch(["window", "split", "isSmooth", "hasCrosshair", "labelOpacity"], () => this.#draw());
  }

  /** The shown grid's axis that passes through this slice. */
  get #axis() {
    return gridAxisFor(shown().grid, HANGINGS[this.#name].through);
  }

  get #point() {
    return shown().grid.snap(state.point);
  }

  /** Null while the pane has no room. */
  get #plane() {
    const { size } = this.#pane;
    if (size.includes(0)) return null;
    return new SlicePlane(shown().grid, HANGINGS[this.#name], this.#point, this.#view, size);
  }

  #refresh() {
    this.#pane.root.hidden = shown().grid.isFlat && this.#axis !== 2;
    this.#draw();
    // The slice may have moved under a pointer that is still.
    if (this.#hover) this.#hoverAt(this.#hover);
    return this.#load();
  }

  async #loadLayers() {
    const plane = this.#plane;
    if (!plane) return;
    const { main, before, labels } = this.#layers;
    const hasLabels = state.labels && hasSameDimension(state.labels, shown());
    await Promise.all([
      main.load(shown(), plane),
      before.load(isSplit() ? state.input : null, plane),
      labels.load(hasLabels ? state.labels : null, plane),
    ]);
    this.#draw();
  }

  #draw() {
    const plane = this.#plane;
    if (!plane) return;
    const { grid } = shown();
    const { main, before, labels } = this.#layers;
    const context = clearedContext(this.#pane.canvas);
    context.fillRect(0, 0, ...plane.size);
    main.draw(context, plane);
    if (isSplit()) {
      context.save();
      context.rect(0, 0, Math.round(state.split * plane.size[0]), plane.size[1]);
      context.clip();
      context.fill();
      before.draw(context, plane);
      context.restore();
    }
    context.globalAlpha = Math.min(1, 2 * state.labelOpacity);
    labels.draw(context, plane);
    context.globalAlpha = 1;
    if (state.hasCrosshair && !grid.isFlat) {
      drawCrosshair(context, plane.placeOf(this.#point), plane.size, CROSSED_BY[this.#name]);
    }
    drawRuler(context, plane);

    this.#divider.hidden = !isSplit();
    this.#divider.style.left = `${100 * state.split}%`;
    this.#pane.showSides(plane.right, plane.down);
    const index = grid.indexAt(this.#point)[this.#axis];
    this.#pane.note.value = grid.isFlat ? "" : `${"xyz"[this.#axis]} = ${index}`;
  }

  #listen() {
    const { canvas } = this.#pane;
    const pointOf = (event) => this.#plane.pointAt(placeIn(canvas, event));
    onDrag(canvas, (press) => {
      if (press.button === 2) return this.#windowDrag(press);
      if (press.button === 1 || press.shiftKey) return (_, dx, dy) => this.#panBy(dx, dy);
      const move = (event) => update({ point: shown().grid.snap(pointOf(event)) });
      move(press);
      return move;
    });
    onDrag(this.#divider, () => (event) => {
      update({ split: clamp(placeIn(canvas, event)[0] / canvas.clientWidth, 0.02, 0.98) });
    });
    let notches = 0;
    onWheel(canvas, (turn, event) => {
      if (event.ctrlKey || shown().grid.isFlat) return this.#zoomBy(1.2 ** -turn, event);
      notches += turn;
      this.#stepBy(-Math.trunc(notches));
      notches %= 1;
    });
    canvas.onkeydown = ({ key }) => {
      if (key in SLICES_FOR_KEY) this.#stepBy(SLICES_FOR_KEY[key]);
    };
    canvas.onpointermove = (event) => this.#hoverAt(event);
    canvas.onpointerleave = () => this.#hoverAt(null);
    canvas.ondblclick = () => {
      this.#view = { zoom: 1, pan: [0, 0] };
      this.#refresh();
    };
  }

  #hoverAt(event) {
    this.#hover = event;
    update({ pointer: event && this.#plane?.pointAt(placeIn(this.#pane.canvas, event)) });
  }

  /** Towards the patient's left, back or head. */
  #stepBy(slices) {
    const { grid } = shown();
    const step = grid.steps[this.#axis];
    const sign = Math.sign(step[HANGINGS[this.#name].through]);
    update({ point: grid.snap(sum(this.#point, scaled(step, sign * slices))) });
  }

  #panBy(...pixels) {
    const { pixelsPerMm } = this.#plane;
    this.#view.pan = this.#view.pan.map((mm, i) => mm - pixels[i] / pixelsPerMm);
    this.#refresh();
  }

  /** What is under the pointer stays there. */
  #zoomBy(factor, event) {
    const place = placeIn(this.#pane.canvas, event);
    const held = this.#plane.pointAt(place);
    this.#view.zoom = clamp(this.#view.zoom * factor, 0.25, 256);
    this.#panBy(...this.#plane.placeOf(held).map((now, i) => place[i] - now));
  }

  /** Of the image on the side of the divider where the drag begins. */
  #windowDrag(press) {
    const { canvas } = this.#pane;
    const isBefore = isSplit() && placeIn(canvas, press)[0] < state.split * canvas.clientWidth;
    const { look } = isBefore ? state.input : shown();
    return (_, dx, dy) => {
      const [lower, upper] = look.window;
      const level = (lower + upper) / 2 + (dy * (upper - lower)) / 300;
      const half = ((upper - lower) / 2) * Math.exp(dx / 200);
      update({ window: [level - half, level + half], windowName: null }, look);
    };
  }
}
