// Elements, canvases and the pointer. Text only ever enters the page as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.append(...children);
  return setAttributes(made, attributes);
}

export const hexColour = (packed) => `#${packed.toString(16).padStart(6, "0")}`;

/** A context that counts in CSS pixels, and is sharp on any screen. */
export function clearedContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}

export function placeIn(target, event) {
  const { left, top } = target.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * `begin` gets the press, and gives a function for each move, or nothing to let the press pass.
 * That function gets the event, and how far the pointer has gone since the last one.
 */
export function onDrag(target, begin, end = () => {}) {
  target.addEventListener("contextmenu", (event) => event.preventDefault());
  target.addEventListener("pointerdown", (press) => {
    const move = begin(press);
    if (!move) return;
    const drag = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: drag.signal });
    let last = press;
    listen("pointermove", (event) => {
      if (event.pointerId !== press.pointerId) return;
      move(event, event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    });
    const finish = () => {
      drag.abort();
      end();
    };
    listen("pointerup", finish);
    listen("pointercancel", finish);
  });
}

/** `turn` gets the notches towards the user: 1 for a mouse's click, and less from a touchpad. */
export function onWheel(target, turn) {
  const listener = (event) => {
    event.preventDefault();
    turn(Math.max(-1, Math.min(1, event.deltaY / 50)), event);
  };
  target.addEventListener("wheel", listener, { passive: false });
}

export function showHeader({ name, device, device_description }, facts) {
  Object.assign(byId("name"), { textContent: name.match(/([^/]*)\/*$/)[1], title: name });
  byId("facts").textContent = facts.join("  ·  ");
  Object.assign(byId("device"), { textContent: device, title: device_description });
}
