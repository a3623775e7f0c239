export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Whole numbers in full, and others to `digits` with no trailing zeros. */
export function brief(value, digits = 4) {
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 10 ** digits;
  if (isWhole && Math.abs(value) < 1e15) return String(Math.round(value));
  return String(Number(value.toPrecision(digits)));
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `limit`. */
export function roundBelow(limit) {
  const power = Math.floor(Math.log10(limit));
  return [5, 2, 1].map((digit) => Number(`${digit}e${power}`)).find((n) => n <= limit) ?? limit;
}

/** Round values from `lower` to `upper`, of which there are `count` or up to twice as many. */
export function ticks(lower, upper, count) {
  const step = roundBelow((upper - lower) / count);
  const first = Math.ceil(lower / step);
  return Array.from({ length: Math.floor(upper / step) - first + 1 }, (_, i) => (first + i) * step);
}
