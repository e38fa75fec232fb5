/** The decoded digit beside the input, its capsule's length, and the choice of capsule. */

import { fill, h, setPressed } from "../lib/dom.js";
import { digitCanvas, paintDigit } from "../lib/pixels.js";
import { capsulesOf } from "./edit.js";

/** @import {Decoder} from "../lib/decoder.js" */
/** @import {Data} from "../lib/types.js" */
/** @import {Edit, Origin} from "./edit.js" */

export const PRESENT = 0.9; // the length that training gives the capsule of a digit that is there
const SHORT = 0.5;

/**
 * @param {(capsule: number, stretch: boolean) => void} choose
 * @param {{element: HTMLElement, sentence: HTMLElement}} roundTrip
 * @param {HTMLElement[]} buttons
 */
export function createResult(choose, roundTrip, buttons) {
  /** @type {Data} */
  let data;
  /** @type {Origin} */
  let origin;
  const input = digitCanvas("Input digit");
  const decoded = digitCanvas("Decoded digit");
  const caption = h("figcaption");
  const length = h("strong", { "aria-label": "Capsule length", role: "status", "aria-live": "off" });
  const warning = h("p.warn", { role: "status" });
  const stretch = h("input", { type: "checkbox", onchange: () => choose(origin.capsule, stretch.checked) });
  const stretchLabel = h("label.group", {}, stretch, `Rescale this short capsule to length ${PRESENT}`);
  const capsules = h("div.capsules", { role: "group", "aria-label": "Capsule to decode" });
  const element = h(
    "div.result",
    {},
    h(
      "div.side",
      {},
      h("figure", {}, input, h("figcaption", {}, "Input")),
      h("div.figure.length", {}, "Length ‖v‖", length),
      roundTrip.element,
    ),
    h("figure", {}, decoded, caption),
    h("div.remark", {}, warning, stretchLabel, roundTrip.sentence),
    h("div.wide", {}, h("p.soft", {}, "Decode any capsule. Each bar is its length."), capsules),
    h("div.wide.group", {}, buttons),
  );

  const isShort = (/** @type {number} */ capsule) => data.input.lengths[capsule] < SHORT;

  /**
   * @param {string} name
   * @param {number} capsule
   */
  function capsuleButton(name, capsule) {
    const onclick = () => choose(capsule, stretch.checked && isShort(capsule));
    return h("button", { "aria-label": `Decode capsule ${name}`, onclick }, name);
  }

  return {
    element,
    /**
     * @param {Origin} given
     * @param {Data} shown
     * @param {boolean} stretched
     */
    start(given, shown, stretched) {
      if (shown.model.weights !== data?.model.weights)
        fill(capsules, shown.model.classNames.map(capsuleButton));
      [origin, data] = [given, shown];
      paintDigit(input, data.input.pixels);
      stretch.checked = stretched;
      for (const [index, button] of [...capsules.children].entries()) {
        setPressed(button, index === origin.capsule);
        button.style.setProperty("--length", data.input.lengths[index]);
        button.title = `Length ${data.input.lengths[index].toFixed(3)}`;
      }
    },
    /**
     * @param {Decoder} decoder
     * @param {Edit} edit
     */
    show(decoder, edit) {
      const { capsule, encoded, partner } = origin;
      const all = capsulesOf(origin, edit);
      paintDigit(decoded, decoder.decodeCapsules(all), 1);
      const norm = Math.hypot(...all.subarray(capsule * encoded.length, (capsule + 1) * encoded.length));
      const names = data.model.classNames;
      const own = `${names[capsule]}${stretch.checked ? ", rescaled" : ""}`;
      const isBlend = edit.morph > 0 && partner && partner.capsule !== capsule;
      const source = isBlend ? `capsules ${own} and ${names[partner.capsule]}` : `capsule ${own}`;
      setText(caption, `Decoded from ${source}`);
      setText(length, norm.toFixed(2));
      setText(warning, norm > 1 ? "Longer than 1: no real capsule is, so the decoder is guessing." : "");
      length.classList.toggle("warn", norm > 1);
      stretchLabel.hidden = norm > 1 || !(isShort(capsule) || stretch.checked);
    },
  };
}

/**
 * Cheap enough for every frame, and a screen reader does not repeat text that has not changed.
 * @param {HTMLElement} element
 * @param {string} text
 */
function setText(element, text) {
  const node = element.firstChild ?? element.appendChild(new Text());
  if (node.data !== text) node.data = text;
}
