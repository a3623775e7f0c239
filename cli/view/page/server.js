// Requests, and showing that they are under way or have failed.

import { byId } from "./dom.js";

/** Newer steps have made the request pointless. */
export class Overtaken extends Error {}

/** Routes are relative to the page, whose address holds the token. */
export async function post(route, fields = {}) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  }).catch(() => {
    throw new Error("voxlane does not answer. Is it still running, and the tunnel open?");
  });
  if (!response.ok) throw new (response.status === 409 ? Overtaken : Error)(await response.text());
  return response;
}

export const ask = async (route, fields) => (await post(route, fields)).json();

let failureTimer;

export function showFailure(error) {
  const note = Object.assign(byId("failure"), { textContent: error.message, hidden: false });
  note.onclick = () => (note.hidden = true);
  clearTimeout(failureTimer);
  failureTimer = setTimeout(note.onclick, 15000);
}

let tasks = 0;

/** Marks the page as busy until `task` has ended, and shows its failure. */
export async function whileBusy(task) {
  document.body.ariaBusy = ++tasks > 0;
  try {
    await task();
  } catch (error) {
    showFailure(error);
  } finally {
    document.body.ariaBusy = --tasks > 0;
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/**
 * Runs `task` once at a time. Calls that come meanwhile become one more run, so that a slow server
 * or link gives fewer pictures, and not later ones.
 */
export function coalesced(task) {
  let running = null;
  let isWanted = false;
  const drain = async () => {
    // Changes that are made together are seen together.
    await null;
    while (isWanted) {
      isWanted = false;
      await whileBusy(task);
    }
    running = null;
  };
  return () => {
    isWanted = true;
    return (running ??= whileBusy(drain));
  };
}
