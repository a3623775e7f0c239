// The 3D view: drafts while anything moves, and a full picture at rest.

import { clearedContext, element, onDrag, onWheel } from "./dom.js";
import { completeLook } from "./look.js";
import { clamp } from "./numbers.js";
import { Pane } from "./pane.js";
import { coalesced, pause, whileBusy } from "./server.js";
import { gridAxisFor } from "./slice_plane.js";
import { cross, length, minus, scaled, sum } from "./space.js";
import { SHOWN, postAbout, shown, state, watch } from "./state.js";

const HINT = "Drag: orbit  ·  Wheel: zoom  ·  Shift-drag: pan  ·  Double-click: reset";
const FIRST_CAMERA = { azimuth: 25, elevation: 10, zoom: 1.3, focus: undefined };
const DEGREES_A_PIXEL = 0.4;
const DRAFT_MILLISECONDS = 40;
const REST_MILLISECONDS = 150;
const LEAST_DRAFT_SIDE = 160;

const SIDES = {
  anterior: [0, 0],
  posterior: [180, 0],
  left: [90, 0],
  right: [270, 0],
  superior: [0, 90],
  inferior: [0, -90],
};
const TURN_FOR_KEY = {
  ArrowLeft: [-25, 0],
  ArrowRight: [25, 0],
  ArrowUp: [0, -25],
  ArrowDown: [0, 25],
};

/** The picture's right and down in LPS, as render.hpp defines the camera. */
function directionsOf({ azimuth, elevation }) {
  const [a, e] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
  const toCamera = [Math.sin(a) * Math.cos(e), -Math.cos(a) * Math.cos(e), Math.sin(e)];
  const right = [Math.cos(a), Math.sin(a), 0];
  return [right, cross(right, toCamera)];
}

function clipOn(grid) {
  const clip = { start: [], size: [] };
  state.clip.forEach(([low, high], bodyAxis) => {
    const axis = gridAxisFor(grid, bodyAxis);
    const [from, to] = grid.axes[axis][bodyAxis] < 0 ? [1 - high, 1 - low] : [low, high];
    clip.start[axis] = Math.floor(from * grid.size[axis]);
    clip.size[axis] = Math.ceil(to * grid.size[axis]) - clip.start[axis];
  });
  return clip;
}

function settingsFor({ grid, look }) {
  const forMode = {
    composite: { transfer: look.transfer },
    mip: { window: look.window },
    iso: { level: look.level },
  };
  return {
    mode: state.mode,
    ...forMode[state.mode],
    shading: state.isShaded,
    parallel: state.isParallel,
    clip: clipOn(grid),
    label_opacity: state.labelOpacity,
  };
}

export class SceneView {
  #camera = { ...FIRST_CAMERA };
  #pane = new Pane("scene", "3D", HINT, () => this.#changed());
  #render = coalesced(() => this.#fetchPicture().catch((error) => this.#fail(error)));
  #changes = 0;
  #isAtRest = false;
  #isDragged = false;
  #draftScale = 0.5; // of the full picture's sides
  #last = { asked: null, image: null };

  constructor() {
    const buttons = Object.entries(SIDES).map(([side, [azimuth, elevation]]) => {
      const onclick = () => this.#move({ azimuth, elevation });
      const letter = side[0].toUpperCase();
      return element("button", { ariaLabel: side, title: `From ${side}`, onclick }, letter);
    });
    this.#pane.root.append(element("nav", {}, ...buttons));
    this.#listen();
    const settings = ["mode", "isShaded", "isParallel", "clip", "labelOpacity"];
    watch([...SHOWN, ...settings, "transfer", "level"], () => this.#changed());
    watch(["window"], () => state.mode === "mip" && this.#changed());
  }

  #changed() {
    this.#pane.root.hidden = shown().grid.isFlat;
    this.#isAtRest = false;
    this.#render();
    const change = ++this.#changes;
    whileBusy(async () => {
      await pause(REST_MILLISECONDS);
      if (change !== this.#changes || this.#isDragged) return;
      this.#isAtRest = true;
      await this.#render();
    });
  }

  #move(changes) {
    Object.assign(this.#camera, changes);
    this.#changed();
  }

  /** The last picture must not pass for the one that was asked for. */
  #fail(error) {
    clearedContext(this.#pane.canvas);
    this.#last = { asked: null, image: null };
    throw error;
  }

  async #fetchPicture() {
    const image = shown();
    if (image.grid.isFlat || !(await completeLook(image))) return;
    const { size: room } = this.#pane;
    if (room.includes(0)) return;
    const draft = !this.#isAtRest;
    const fields = { ...settingsFor(image), ...this.#camera };
    const asked = JSON.stringify([image.id, room, fields]);
    if (asked === this.#last.asked && (draft || !this.#last.draft)) return;

    const full = Math.min(devicePixelRatio, state.study.max_side / Math.max(...room));
    const least = Math.min(full, LEAST_DRAFT_SIDE / Math.min(...room));
    const scale = draft ? Math.max(least, full * this.#draftScale) : full;
    const size = room.map((pixels) => Math.max(1, Math.round(pixels * scale)));
    const started = performance.now();
    const response = await postAbout(image, "render", { ...fields, size, draft });
    if (!response) return;
    const picture = await createImageBitmap(await response.blob());
    // An image's first picture takes longer, as the volume is made ready.
    if (draft && image === this.#last.image) {
      const speed = DRAFT_MILLISECONDS / (performance.now() - started);
      this.#draftScale = Math.min(1, (scale / full) * clamp(Math.sqrt(speed), 0.6, 1.2));
    }
    this.#last = { asked, draft, image };

    clearedContext(this.#pane.canvas).drawImage(picture, 0, 0, ...this.#pane.size);
    picture.close();
    this.#pane.showSides(...directionsOf(fields));
    this.#pane.note.value = state.result ? (image === state.result ? "After" : "Before") : "";
  }

  #listen() {
    const { canvas } = this.#pane;
    onDrag(
      canvas,
      (press) => {
        this.#isDragged = true;
        const pans = press.button !== 0 || press.shiftKey;
        return (_, dx, dy) => (pans ? this.#panBy(dx, dy) : this.#orbitBy(dx, dy));
      },
      () => {
        this.#isDragged = false;
        this.#changed();
      },
    );
    onWheel(canvas, (turn) => {
      this.#move({ zoom: clamp(this.#camera.zoom * 1.12 ** -turn, 0.3, 40) });
    });
    canvas.onkeydown = ({ key }) => {
      if (key in TURN_FOR_KEY) this.#orbitBy(...TURN_FOR_KEY[key]);
    };
    canvas.ondblclick = () => this.#move(FIRST_CAMERA);
  }

  /** The volume follows the pointer, so the camera goes the other way. */
  #orbitBy(dx, dy) {
    this.#move({
      azimuth: (this.#camera.azimuth - dx * DEGREES_A_PIXEL) % 360,
      elevation: clamp(this.#camera.elevation + dy * DEGREES_A_PIXEL, -90, 90),
    });
  }

  #panBy(dx, dy) {
    const { centre, corners } = shown().grid;
    const diameter = length(minus(corners[7], corners[0]));
    const mmPerPixel = diameter / (this.#camera.zoom * Math.min(...this.#pane.size));
    const [right, down] = directionsOf(this.#camera);
    const shift = sum(scaled(right, dx * mmPerPixel), scaled(down, dy * mmPerPixel));
    this.#move({ focus: minus(this.#camera.focus ?? centre, shift) });
  }
}
