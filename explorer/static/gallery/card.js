/** One test digit, with its reconstruction and their difference. */

import { h } from "../lib/dom.js";
import { digitCanvas, paintColours, paintDigit } from "../lib/pixels.js";
import { diverging } from "../lib/theme.js";

/**
 * @typedef {object} Card
 * @property {number} index
 * @property {number} label
 * @property {number} prediction
 * @property {number} length  Of the predicted capsule.
 * @property {number} labelLength
 * @property {number} error
 * @property {number[]} input
 * @property {number[]} asLabel
 * @property {number[] | null} asPrediction  Null unless it is a mistake.
 */

// Digits lie on black in either theme, so these are always the dark theme's hues.
const ON_BLACK = { gain: [251, 146, 60], loss: [157, 134, 238] };

/**
 * @param {Card} card
 * @param {string[]} names
 * @param {boolean} isInput
 * @param {() => void} onclick
 * @returns {HTMLButtonElement}
 */
export function createCard(card, names, isInput, onclick) {
  const [label, prediction] = [names[card.label], names[card.prediction]];
  const size = Math.sqrt(card.input.length);
  const difference = digitCanvas("Difference");
  paintColours(difference, size, size, (at) =>
    diverging(ON_BLACK, (card.asLabel[at] - card.input[at]) / 255, [0, 0, 0]),
  );
  const tile = (/** @type {HTMLElement} */ canvas, /** @type {string} */ caption) =>
    h("span.tile", {}, canvas, caption);
  const decoded = (/** @type {number[]} */ pixels, /** @type {string} */ name) =>
    tile(paintDigit(digitCanvas(`Decoded as ${name}`), pixels), `as ${name}`);
  const attributes = {
    "aria-label": `Test digit ${card.index}: label ${label}, prediction ${prediction}`,
    "aria-current": String(isInput),
    title: `Length of the label's capsule ${card.labelLength.toFixed(3)}; pixel MSE ${card.error.toFixed(4)}`,
    onclick,
  };
  return h(
    "button.card",
    attributes,
    h(
      "span.caption",
      {},
      h(card.asPrediction ? "strong.warn" : "strong", {}, `${label} read as ${prediction}`),
      h("span", {}, `‖v‖ ${card.length.toFixed(2)}`),
    ),
    h(
      "span.tiles",
      {},
      tile(paintDigit(digitCanvas("Input"), card.input), `#${card.index}`),
      decoded(card.asLabel, label),
      card.asPrediction && decoded(card.asPrediction, prediction),
      tile(difference, card.error.toFixed(3)),
    ),
  );
}
