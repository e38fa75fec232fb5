// @ts-check
/** Pointing a first-time visitor to the lesson. */

import { h } from "../../lib/dom.js";

const VISITED = "capsnet-explorer-visited";

/** @returns {HTMLElement} The words before the Lesson button: hidden on every visit but a browser's first. */
export function createWelcome() {
  return h("span.welcome", { hidden: !isFirstVisit() }, "New here? Try the");
}

function isFirstVisit() {
  try {
    if (localStorage.getItem(VISITED)) return false;
    localStorage.setItem(VISITED, "true");
  } catch {
    // Inside another site's frame, a browser may refuse storage.
  }
  return true;
}
