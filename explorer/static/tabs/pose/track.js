/** The look that all of this tab's sliders share, and knowing when one is held. */

import { h } from "../../lib/dom.js";
import { clamp } from "../../lib/format.js";

/** @type {Promise<void> | null} */
let drag = null;

/** Requests wait for this, so that none is made during a drag. */
export async function released() {
  while (drag) await drag;
}

function hold() {
  const listening = new AbortController();
  drag = new Promise((resolve) => {
    const letGo = () => {
      listening.abort();
      drag = null;
      resolve();
    };
    for (const type of ["pointerup", "pointercancel", "blur"]) {
      addEventListener(type, letGo, { signal: listening.signal });
    }
  });
}

/**
 * A slider whose track fills from its resting place to its thumb.
 * @param {Record<string, any>} attributes  Of the input.
 * @param {number} [rest]  From −1, the left end, to 1.
 * @returns {{element: HTMLElement, input: HTMLInputElement, fillTo: (position: number) => void}}
 */
export function createTrack(attributes, rest = 0) {
  const input = h("input", { type: "range", onpointerdown: hold, ...attributes });
  const bar = h("span.fill");
  const element = h("div.track", { style: `--rest: ${rest}` }, bar, input);
  // A transform, because changing a custom property restyles the whole slider, and all may move at once.
  const fillTo = (/** @type {number} */ position) => {
    bar.style.transform = `scaleX(${clamp(position, -1, 1) - rest})`;
  };
  return { element, input, fillTo };
}
