// The plot of each region's flow over the last frames.

import { clearedContext } from "./dom.js";
import { brief, ticks } from "./numbers.js";

export const FRAMES_SHOWN = 300;

/** Each of `regions` has a `colour`, and a `trace` of [frame, flow]. */
export function drawTraces(canvas, regions, lastFrame) {
  const context = clearedContext(canvas);
  const [left, right, top, floor] = [52, canvas.clientWidth - 16, 38, canvas.clientHeight - 26];
  const firstFrame = Math.max(0, lastFrame - FRAMES_SHOWN);
  const flows = regions.flatMap(({ trace }) => trace.map(([, flow]) => flow));
  const most = 1.1 * Math.max(0, ...flows) || 1;
  const xOf = (frame) => left + ((right - left) * (frame - firstFrame)) / FRAMES_SHOWN;
  const yOf = (flow) => floor - ((floor - top) * flow) / most;

  context.textAlign = "right";
  for (const flow of ticks(0, most, 2)) {
    context.fillStyle = "#232832";
    context.fillRect(left, Math.round(yOf(flow)), right - left, 1);
    context.fillStyle = "#98a1ac";
    context.fillText(brief(flow), left - 8, yOf(flow) + 4);
  }
  context.textAlign = "center";
  for (const frame of ticks(firstFrame, firstFrame + FRAMES_SHOWN, 6)) {
    context.fillText(frame, xOf(frame), floor + 17);
  }
  Object.assign(context, { lineWidth: 1.75, lineJoin: "round" });
  for (const { colour, trace } of regions) {
    context.beginPath();
    for (const [frame, flow] of trace) context.lineTo(xOf(frame), yOf(flow));
    context.strokeStyle = colour;
    context.stroke();
  }
}
