// Starts the page of `voxlane view --speckle`, and keeps asking for the newest map.

import { slider } from "./controls.js";
import { byId, element, hexColour, showHeader } from "./dom.js";
import { FlowMap } from "./flow_map.js";
import { brief } from "./numbers.js";
import { ask, post, showFailure, whileBusy } from "./server.js";
import { FRAMES_SHOWN, drawTraces } from "./traces.js";

const COLOURS = [
  "#8fd3ff", "#6fcf8a", "#f2766b", "#f0c75e", "#d79bf5", "#7ee0d6", "#ffa8d0", "#ffffff",
];
const MOST_REGIONS = 64; // as a stream takes

const regions = [];
const settings = {};
const arrivals = [];
let regionsMade = 0;
let isPaused = false;
let map;
let scaleTop;

function addRegion(box, name) {
  if (regions.length === MOST_REGIONS) {
    throw new Error(`There is room for ${MOST_REGIONS} regions; remove one first.`);
  }
  const unused = COLOURS.find((each) => regions.every((region) => region.colour !== each));
  const colour = unused ?? COLOURS[regions.length % COLOURS.length];
  name ??= `region ${++regionsMade}`;
  const region = { name, box, colour, trace: [], reading: element("output") };
  const swatch = element("i");
  swatch.style.background = colour;
  const remove = element("button", { ariaLabel: `Remove ${name}` }, "×");
  const item = element("li", {}, swatch, name, region.reading, remove);
  remove.onclick = () => {
    regions.splice(regions.indexOf(region), 1);
    item.remove();
    map.draw();
  };
  regions.push(region);
  byId("regions").append(item);
}

function showRate() {
  const now = performance.now();
  arrivals.push(now);
  if (arrivals.length > 30) arrivals.shift();
  if (now > arrivals[0]) {
    byId("rate").value = Math.round((1000 * (arrivals.length - 1)) / (now - arrivals[0]));
  }
}

async function showNextMap() {
  const [traced, { range: askedRange }] = [[...regions], settings];
  const response = await post("map", { ...settings, regions: traced.map(({ box }) => box) });
  const body = await response.blob();
  // There are none if no map came in time.
  const notes = response.headers.get("Voxlane-Notes");
  if (!notes) return;
  const { frame, flow, range } = JSON.parse(notes);
  const picture = await createImageBitmap(body);
  if (isPaused) return picture.close();
  map.show(picture);
  if (!askedRange && !settings.range) {
    settings.range = range;
    scaleTop.setSpan({ min: range[1] / 10, max: 3 * range[1] });
    scaleTop.show(range[1]);
  }
  traced.forEach((region, i) => {
    region.trace = [...region.trace.filter(([at]) => at >= frame - FRAMES_SHOWN), [frame, flow[i]]];
    region.reading.value = brief(flow[i], 3);
  });
  drawTraces(byId("traces"), regions, frame);
  byId("frame").value = frame;
  showRate();
}

function setPaused(pauses) {
  isPaused = pauses;
  arrivals.length = 0;
  byId("pause").textContent = isPaused ? "Play" : "Pause";
}

async function play() {
  for (;;) {
    try {
      if (!isPaused) await showNextMap();
    } catch (error) {
      setPaused(true);
      showFailure(error);
    }
    // A tab that is not seen waits here, and the server then rests too.
    await new Promise(requestAnimationFrame);
  }
}

function startControls(source) {
  const settingSlider = (label, key, span) => {
    const made = slider(label, span, (value) => (settings[key] = value));
    made.show((settings[key] = source[key]));
    return made;
  };
  byId("stream-panel").append(
    settingSlider("Window", "window", { min: source.frames > 1 ? 1 : 3, max: 31, step: 2 }),
    settingSlider("Average", "average", { min: 1, max: 50, step: 1 }),
  );
  scaleTop = slider("From 0 to", { min: 0, max: 1 }, (top) => (settings.range = [0, top]));
  byId("scale-panel").append(scaleTop);
  byId("palette").style.background = `linear-gradient(to right, ${source.palette.map(hexColour)})`;
  byId("fit").onclick = () => delete settings.range;
  byId("pause").onclick = () => setPaused(!isPaused);
}

whileBusy(async () => {
  const source = await ask("describe");
  showHeader(source, [source.size.join(" × "), source.type]);
  map = new FlowMap(byId("map"), source.size, regions, (box) => whileBusy(() => addRegion(box)));
  for (const { box, name } of source.regions) addRegion(box, name);
  startControls(source);
  play();
});
