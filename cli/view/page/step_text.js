// Finds and changes settings in step text, and leaves its comments and line breaks as they are.
// Only the server says whether the text is right.

const COMMENT_OR_WORD = /#.*|(?:"[^"]*"|[^\s"#])+/g;

/** Each has its `name`, where it `end`s, and by key, the `value` and `start` of its `settings`. */
export function stepsIn(text) {
  const steps = [];
  for (const { 0: word, index } of text.matchAll(COMMENT_OR_WORD)) {
    if (word.startsWith("#")) continue;
    const equals = word.indexOf("=");
    if (equals < 0) steps.push({ name: word, settings: new Map() });
    const step = steps.at(-1);
    if (!step) continue;
    step.end = index + word.length;
    if (equals < 0) continue;
    const setting = { value: word.slice(equals + 1), start: index + equals + 1 };
    step.settings.set(word.slice(0, equals), setting);
  }
  return steps;
}

export function withSetting(text, stepIndex, key, value) {
  const { settings, end } = stepsIn(text)[stepIndex];
  const old = settings.get(key);
  if (!old) return `${text.slice(0, end)} ${key}=${value}${text.slice(end)}`;
  return text.slice(0, old.start) + value + text.slice(old.start + old.value.length);
}
