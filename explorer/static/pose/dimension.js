/** One dimension of the pose: its slider, the pictures at its two ends, and its row of Figure 4. */

import { h, icon, setPressed } from "../lib/dom.js";
import { clamp, signed } from "../lib/format.js";
import { digitCanvas } from "../lib/pixels.js";

const STEP = 0.005;

/**
 * @param {number} index
 * @param {{reach: number, gridOffsets: number[]}} sizes
 * @param {{move: (offset: number) => void, moveAlone: (offset: number) => void, sweep: () => void}} actions
 */
export function createDimension(index, { reach, gridOffsets }, actions) {
  const number = index + 1;
  let centre = Number.NaN;
  let shownOffset = Number.NaN;

  /**
   * @param {number} offset
   * @param {(offset: number) => void} action
   * @param {boolean} focusable
   */
  function picture(offset, action, focusable) {
    const canvas = digitCanvas("");
    const name = `Offset ${signed(offset)} in dimension ${number}`;
    const attributes = {
      "aria-label": name,
      title: name,
      tabindex: focusable ? 0 : -1,
      onclick: () => action(offset),
    };
    return { canvas, offset, dimension: index, button: h("button.picture", attributes, canvas) };
  }

  const ends = [-reach, reach].map((offset) => picture(offset, actions.move, false));
  const cells = gridOffsets.map((offset) => picture(offset, actions.moveAlone, true));
  const slider = h("input", {
    type: "range",
    step: STEP,
    "aria-label": `Dimension ${number}`,
    oninput: () => actions.move(clamp(Number((slider.valueAsNumber - centre).toFixed(3)), -reach, reach)),
    ondblclick: () => actions.move(0),
  });
  const value = h("span.value");
  const tool = (/** @type {string} */ verb, /** @type {any} */ picture, /** @type {() => void} */ onclick) =>
    h("button.tool", { "aria-label": `${verb} dimension ${number}`, title: verb, onclick }, icon(picture));
  const reset = tool("Reset", "reset", () => actions.move(0));
  const element = h(
    "div.dimension",
    {},
    h("div.end", {}, ends[0].button),
    h("div.heading", {}, h("strong", {}, number), value, reset, tool("Sweep", "play", actions.sweep)),
    h("div.track", {}, slider),
    h("div.end", {}, ends[1].button),
    h(
      "div.cells",
      {},
      cells.map((cell) => cell.button),
    ),
  );

  return {
    element,
    /** @param {boolean} asGrid */
    thumbnails: (asGrid) => (asGrid ? [...cells] : [...ends]),
    /**
     * @param {number} encoded
     * @param {number} offset
     * @param {boolean} sweeping
     */
    show(encoded, offset, sweeping) {
      element.classList.toggle("sweeping", sweeping);
      const rounded = Number(encoded.toFixed(3)); // so that the slider's steps land on it
      if (rounded === centre && offset === shownOffset) return;
      [centre, shownOffset] = [rounded, offset];
      slider.min = (centre - reach).toFixed(3);
      slider.max = (centre + reach).toFixed(3);
      slider.value = (centre + offset).toFixed(3);
      element.style.setProperty("--offset", offset / reach);
      element.classList.toggle("moved", offset !== 0);
      value.textContent = signed(encoded + offset);
      reset.disabled = offset === 0;
      for (const cell of cells) setPressed(cell.button, offset !== 0 && cell.offset === offset);
    },
  };
}
