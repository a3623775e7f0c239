// The transfer function over the histogram: dots for its opacity, and tabs for its colours.

import { element, onDrag, onWheel, setAttributes, shape } from "./dom.js";
import { brief, clamp, ticks } from "./numbers.js";
import { SHOWN, shown, update, watch } from "./state.js";
import { hexOf, partsAt, partsOf, shifted, withPointAt } from "./transfer.js";

const [WIDTH, HEIGHT] = [316, 152];
const [LEFT, RIGHT, TOP, FLOOR] = [8, WIDTH - 8, 10, 112];
const [STRIP_TOP, STRIP_HEIGHT] = [121, 10];
const HELP =
  "Drag a point, or the background to shift them all. " +
  "Double-click adds or removes a point, and the wheel zooms.";

// The height is the root of the opacity, since small ones make much of the picture.
const heightOf = (opacity) => FLOOR - (FLOOR - TOP) * Math.sqrt(opacity);
const opacityAt = (y) => clamp((FLOOR - y) / (FLOOR - TOP), 0, 1) ** 2;

function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export class TransferEditor {
  #gradient = shape("linearGradient", { id: "colours", gradientUnits: "userSpaceOnUse" });
  #counts = shape("path", { class: "counts" });
  #curve = shape("path", { class: "curve" });
  #ticks = shape("g", { "text-anchor": "middle" });
  #handles = { opacity: shape("g"), colours: shape("g") };
  #plot;
  #note = element("span", { className: "remark" });
  #picker = element("input", { type: "color", ariaLabel: "Colour" });
  #chosen = null; // a curve's name, and a point's index
  #range = [0, 1];

  constructor() {
    setAttributes(this.#gradient, { x1: LEFT, x2: RIGHT });
    const strip = shape("rect", { class: "strip", x: LEFT, y: STRIP_TOP });
    setAttributes(strip, { width: RIGHT - LEFT, height: STRIP_HEIGHT });
    this.#plot = shape(
      "svg",
      { class: "transfer", viewBox: `0 0 ${WIDTH} ${HEIGHT}` },
      shape("title", {}, HELP),
      ...[this.#gradient, this.#counts, this.#curve, strip, this.#ticks],
      ...Object.values(this.#handles),
    );
    const save = element("button", { title: "As a file for --transfer" }, "Save");
    save.onclick = () => saveFile("transfer.json", `${JSON.stringify(this.#transfer)}\n`);
    const below = element("div", { className: "inline" }, this.#note, this.#picker, save);
    this.parts = [this.#plot, below];
    this.#listen();
    watch(SHOWN, () => {
      this.#range = [shown().histogram.lower, shown().histogram.upper];
      this.#chosen = null;
    });
    watch([...SHOWN, "transfer"], () => this.#draw());
  }

  get #transfer() {
    return shown().look.transfer;
  }

  #change(changes) {
    update({ transfer: { ...this.#transfer, ...changes }, preset: null }, shown().look);
  }

  /** What lies beyond the plot is put at its edge. */
  #xOf(value) {
    const [lower, upper] = this.#range;
    return LEFT + (RIGHT - LEFT) * clamp((value - lower) / (upper - lower), 0, 1);
  }

  #valueAt(x) {
    const [lower, upper] = this.#range;
    return lower + ((upper - lower) * (x - LEFT)) / (RIGHT - LEFT);
  }

  /** In the plot's own units. */
  #placeOf({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.#plot.getScreenCTM().inverse());
  }

  #draw() {
    this.#drawHistogram();
    if (!this.#transfer) {
      this.#chosen = null;
      return;
    }
    const { opacity, colours } = this.#transfer;
    const columns = Array.from({ length: RIGHT - LEFT + 1 }, (_, i) => LEFT + i);
    const outline = columns.map((x) => `${x},${heightOf(partsAt(opacity, this.#valueAt(x))[0])}`);
    this.#curve.setAttribute("d", `M${LEFT},${FLOOR} ${outline.join(" ")} ${RIGHT},${FLOOR}`);
    const stopAt = (x) =>
      shape("stop", {
        offset: (x - LEFT) / (RIGHT - LEFT),
        "stop-color": hexOf(partsAt(colours, this.#valueAt(x))),
      });
    this.#gradient.replaceChildren(...columns.filter((x) => x % 2 === 0).map(stopAt));
    this.#drawHandles("opacity", "circle", (x, [share]) => ({ cx: x, cy: heightOf(share), r: 5 }));
    this.#drawHandles("colours", "rect", (x, parts) => ({
      x: x - 4,
      y: STRIP_TOP - 3,
      width: 8,
      height: STRIP_HEIGHT + 6,
      rx: 2,
      fill: hexOf(parts),
    }));
    this.#describeChosen();
  }

  /** Its heights are logarithms, or the background would flatten all else. */
  #drawHistogram() {
    const { lower, upper, counts } = shown().histogram;
    const edge = (bin) => this.#xOf(lower + ((upper - lower) * bin) / counts.length);
    const scale = (FLOOR - TOP) / Math.log1p(Math.max(1, ...counts));
    const bars = counts.map((n, bin) => `V${FLOOR - scale * Math.log1p(n)}H${edge(bin + 1)}`);
    this.#counts.setAttribute("d", `M${edge(0)},${FLOOR}${bars.join("")}V${FLOOR}z`);
    const labelAt = (value) =>
      shape("text", { x: clamp(this.#xOf(value), 18, WIDTH - 18), y: HEIGHT - 5 }, brief(value));
    this.#ticks.replaceChildren(...ticks(...this.#range, 3).map(labelAt));
  }

  /** The elements are kept, since a double-click needs the same one twice. */
  #drawHandles(name, tag, attributesOf) {
    const [group, curve] = [this.#handles[name], this.#transfer[name]];
    while (group.children.length > curve.length) group.lastChild.remove();
    while (group.children.length < curve.length) group.append(shape(tag, { class: "handle" }));
    curve.forEach(([value, ...parts], index) => {
      const handle = group.children[index];
      setAttributes(handle, attributesOf(this.#xOf(value), parts));
      const isChosen = this.#chosen?.name === name && this.#chosen.index === index;
      handle.classList.toggle("chosen", isChosen);
    });
  }

  #describeChosen() {
    const { name, index } = this.#chosen ?? {};
    const [value, ...parts] = this.#transfer[name]?.[index] ?? [];
    this.#picker.hidden = name !== "colours";
    if (name === "colours") this.#picker.value = hexOf(parts);
    const what = name === "opacity" ? `Opacity ${brief(parts[0], 2)}` : "Colour";
    this.#note.textContent = name ? `${what} at ${brief(value)}` : "Double-click to add a point";
  }

  #pointUnder({ target }) {
    const name = Object.keys(this.#handles).find((key) => this.#handles[key] === target.parentNode);
    return name ? { name, index: [...target.parentNode.children].indexOf(target) } : null;
  }

  #listen() {
    onDrag(this.#plot, (press) => {
      if (!this.#transfer) return null;
      this.#chosen = this.#pointUnder(press);
      this.#draw();
      if (!this.#chosen) return this.#shiftDrag(press);
      return (event) => this.#moveChosen(this.#placeOf(event));
    });
    this.#plot.ondblclick = (event) => {
      if (!this.#transfer) return;
      const point = this.#pointUnder(event);
      if (point) this.#remove(point);
      else this.#add(this.#placeOf(event));
    };
    onWheel(this.#plot, (turn, event) => {
      this.#zoom(1.25 ** turn, this.#valueAt(this.#placeOf(event).x));
    });
    this.#picker.oninput = () => {
      const { colours } = this.#transfer;
      const { index } = this.#chosen;
      const point = [colours[index][0], ...partsOf(this.#picker.value)];
      this.#change({ colours: colours.with(index, point) });
    };
  }

  #moveChosen({ x, y }) {
    if (!this.#chosen) return;
    const { name, index } = this.#chosen;
    const curve = this.#transfer[name];
    const parts = name === "opacity" ? [opacityAt(y)] : curve[index].slice(1);
    const point = [this.#valueAt(clamp(x, LEFT, RIGHT)), ...parts];
    this.#change({ [name]: withPointAt(curve, index, point) });
  }

  #shiftDrag(press) {
    const first = this.#transfer;
    const valueOf = (event) => this.#valueAt(this.#placeOf(event).x);
    return (event) => this.#change(shifted(first, valueOf(event) - valueOf(press)));
  }

  #add({ x, y }) {
    const name = y < STRIP_TOP - 3 ? "opacity" : "colours";
    const [curve, value] = [this.#transfer[name], this.#valueAt(x)];
    const parts = name === "opacity" ? [opacityAt(y)] : partsAt(curve, value);
    const index = curve.filter(([at]) => at <= value).length;
    this.#chosen = { name, index };
    this.#change({ [name]: curve.toSpliced(index, 0, [value, ...parts]) });
  }

  #remove({ name, index }) {
    const curve = this.#transfer[name];
    this.#chosen = null;
    if (curve.length > 1) this.#change({ [name]: curve.toSpliced(index, 1) });
  }

  #zoom(factor, held) {
    const { lower, upper } = shown().histogram;
    const [low, high] = this.#range.map((end) => clamp(held + (end - held) * factor, lower, upper));
    if (high - low > (upper - lower) / 100) this.#range = [low, high];
    this.#draw();
  }
}
