/** Small decoded pictures, painted a few at a time so that a drag stays smooth while they fill in. */

import { h } from "../../lib/dom.js";
import { digitCanvas, paintDigit } from "../../lib/pixels.js";

/** @import {Decoder} from "../../lib/decoder.js" */
/** @typedef {{canvas: HTMLCanvasElement, capsules: Float32Array}} Thumbnail */

const FRAME_BUDGET_MS = 8;

/**
 * @param {string} name
 * @param {() => void} onclick
 * @param {boolean} [focusable]  Not where a slider beside it does the same by keyboard.
 * @returns {{canvas: HTMLCanvasElement, button: HTMLButtonElement}}
 */
export function pictureButton(name, onclick, focusable = false) {
  const canvas = digitCanvas("");
  const attributes = { "aria-label": name, title: name, tabindex: focusable ? 0 : -1, onclick };
  return { canvas, button: h("button.picture", attributes, canvas) };
}

/**
 * @param {HTMLElement} region  Is marked busy until all are painted.
 * @returns {(decoder: Decoder, thumbnails: Thumbnail[]) => void} Drops any that are still waiting.
 */
export function createPainter(region) {
  let frame = 0;
  return (decoder, thumbnails) => {
    const waiting = [...thumbnails];
    const paintSome = () => {
      const deadline = performance.now() + FRAME_BUDGET_MS;
      while (waiting.length > 0 && performance.now() < deadline) {
        const { canvas, capsules } = waiting.shift();
        paintDigit(canvas, decoder.decodeCapsules(capsules), 1);
      }
      region.setAttribute("aria-busy", String(waiting.length > 0));
      if (waiting.length > 0) frame = requestAnimationFrame(paintSome);
    };
    cancelAnimationFrame(frame);
    region.setAttribute("aria-busy", "true");
    frame = requestAnimationFrame(paintSome);
  };
}
