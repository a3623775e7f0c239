// The map of flow with its regions outlined, on which a drag makes another.

import { clearedContext, onDrag, placeIn } from "./dom.js";
import { clamp } from "./numbers.js";

const LEAST_SIDE = 2;

export class FlowMap {
  #canvas;
  #size;
  #regions;
  #picture = null;
  #dragged = null;

  /** Each of `regions` has a `name`, a `colour`, and a `box` of x, y, width and height. */
  constructor(canvas, size, regions, addBox) {
    this.#canvas = canvas;
    this.#size = size;
    this.#regions = regions;
    const begin = (press) => (event) => {
      const [a, b] = [press, event].map((each) => this.#pixelAt(each));
      const corner = a.map((place, i) => Math.min(place, b[i]));
      this.#dragged = [...corner, ...a.map((place, i) => Math.abs(place - b[i]))];
      this.draw();
    };
    onDrag(canvas, begin, () => {
      const box = this.#dragged;
      this.#dragged = null;
      if (box && Math.min(box[2], box[3]) >= LEAST_SIDE) addBox(box);
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get #fit() {
    const room = [this.#canvas.clientWidth, this.#canvas.clientHeight];
    const scale = Math.min(...room.map((pixels, i) => pixels / this.#size[i]));
    return { scale, offset: room.map((pixels, i) => (pixels - scale * this.#size[i]) / 2) };
  }

  #pixelAt(event) {
    const { scale, offset } = this.#fit;
    const place = placeIn(this.#canvas, event);
    return place.map((at, i) => clamp(Math.round((at - offset[i]) / scale), 0, this.#size[i]));
  }

  show(picture) {
    this.#picture?.close();
    this.#picture = picture;
    this.draw();
  }

  draw() {
    const context = clearedContext(this.#canvas);
    const { scale, offset } = this.#fit;
    const onScreen = (box) => box.map((pixels) => pixels * scale);
    context.translate(...offset);
    if (this.#picture) context.drawImage(this.#picture, 0, 0, ...onScreen(this.#size));
    const dragged = this.#dragged ? [{ name: "", colour: "#fff", box: this.#dragged }] : [];
    for (const { name, colour, box } of [...this.#regions, ...dragged]) {
      const [x, y, width, height] = onScreen(box);
      // A dark edge keeps any colour apart from the map's.
      Object.assign(context, { strokeStyle: "#000", lineWidth: 4, lineJoin: "round" });
      context.strokeRect(x, y, width, height);
      context.strokeText(name, x, y - 6);
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 2 });
      context.strokeRect(x, y, width, height);
      context.fillText(name, x, y - 6);
    }
  }
}
