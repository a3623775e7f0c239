// What a slice's pane and the 3D one share: a canvas, a title, and letters for the patient's sides.

import { byId, element, shape } from "./dom.js";
import { scaled, sideLetters } from "./space.js";

export class Pane {
  constructor(id, title, hint, onResize) {
    this.root = byId(id);
    this.canvas = element("canvas", { tabIndex: 0, ariaLabel: `${title} view` });
    this.note = element("output");
    this.sides = ["left", "right", "top", "bottom"].map((side) =>
      element("span", { className: `side ${side}` }),
    );
    const corners = shape("path", { d: "M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9" });
    const enlarge = element(
      "button",
      { title: "Enlarge, or go back", onclick: () => this.root.classList.toggle("enlarged") },
      shape("svg", { width: 14, height: 14 }, corners),
    );
    this.root.append(this.canvas, element("h2", {}, title, this.note), ...this.sides, enlarge);
    this.root.onpointerenter = () => (byId("hint").textContent = hint);
    new ResizeObserver(onResize).observe(this.root);
  }

  /** In CSS pixels. */
  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  showSides(right, down) {
    [scaled(right, -1), right, scaled(down, -1), down].forEach((direction, i) => {
      this.sides[i].textContent = sideLetters(direction);
    });
  }
}
