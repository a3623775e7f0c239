// Transfer functions, in the form of their files: two curves of [value, ...parts].

import { clamp } from "./numbers.js";

/** A curve is straight between its points, and level beyond them. */
export function partsAt(curve, value) {
  const next = curve.findIndex(([at]) => at > value);
  if (next <= 0) return curve.at(next).slice(1);
  const [a, b] = [curve[next - 1], curve[next]];
  const share = (value - a[0]) / (b[0] - a[0]);
  return a.map((part, i) => part + share * (b[i] - part)).slice(1);
}

/** The point stops at its neighbours, since values must not fall. */
export function withPointAt(curve, index, [value, ...parts]) {
  const [least, most] = [curve[index - 1]?.[0] ?? -Infinity, curve[index + 1]?.[0] ?? Infinity];
  return curve.with(index, [clamp(value, least, most), ...parts]);
}

export function shifted(transfer, by) {
  const shift = (curve) => curve.map(([value, ...parts]) => [value + by, ...parts]);
  return { ...transfer, opacity: shift(transfer.opacity), colours: shift(transfer.colours) };
}

export function hexOf(parts) {
  return `#${parts.map((part) => Math.round(255 * part).toString(16).padStart(2, "0")).join("")}`;
}

export const partsOf = (hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16) / 255);
