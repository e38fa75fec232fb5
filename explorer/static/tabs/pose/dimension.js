/** One dimension of the pose: its slider and name, the pictures at its two ends, and its row of Figure 4. */

import { fill, h, icon, setPressed } from "../../lib/dom.js";
import { clamp, signed } from "../../lib/format.js";
import { capsulesOf, withEntry } from "./edit.js";
import { createHill } from "./hill.js";
import { pictureButton } from "./thumbnails.js";
import { createTrack } from "./track.js";
import { account, label } from "./wording.js";

/** @import {Origin} from "./edit.js" */
/** @import {Survey} from "./survey.js" */

const STEP = 0.005;

/**
 * @param {number} index
 * @param {{reach: number, gridOffsets: number[]}} sizes
 * @param {object} actions
 * @param {(offset: number) => void} actions.move
 * @param {(offset: number) => void} actions.moveAlone
 * @param {() => void} actions.sweep
 * @param {() => void} actions.explain
 */
export function createDimension(index, { reach, gridOffsets }, actions) {
  const number = index + 1;
  /** @type {Origin} */
  let origin;
  let centre = 0;
  let shownOffset = Number.NaN;
  /** @type {(typeof cells)[number] | undefined} */
  let pressedCell;

  /**
   * @param {number} offset
   * @param {(offset: number) => void} action
   * @param {boolean} focusable
   */
  function picture(offset, action, focusable) {
    const name = `Offset ${signed(offset)} in dimension ${number}`;
    return { offset, ...pictureButton(name, () => action(offset), focusable) };
  }

  const ends = [-reach, reach].map((offset) => picture(offset, actions.move, false));
  const cells = gridOffsets.map((offset) => picture(offset, actions.moveAlone, true));
  const track = createTrack({
    step: STEP,
    "aria-label": `Dimension ${number}`,
    oninput: () => actions.move(Number((track.input.valueAsNumber - centre).toFixed(3))),
    ondblclick: () => actions.move(0),
  });
  const hill = createHill();
  const returned = h("span.returned", { hidden: true });
  track.element.prepend(hill.element, returned);
  const name = h("button.name", { onclick: actions.explain });
  const value = new Text();
  const tool = (/** @type {string} */ verb, /** @type {any} */ picture, /** @type {() => void} */ onclick) =>
    h("button.tool", { "aria-label": `${verb} dimension ${number}`, title: verb, onclick }, icon(picture));
  const reset = tool("Reset", "reset", () => actions.move(0));
  const element = h(
    "div.dimension",
    {},
    h("div.end", {}, ends[0].button),
    h("div.heading", {}, h("span.number", {}, number), name, reset, tool("Sweep", "play", actions.sweep)),
    h("div.scale", {}, track.element, h("span.value", {}, value)),
    h("div.end", {}, ends[1].button),
    h(
      "div.cells",
      {},
      cells.map((cell) => cell.button),
    ),
  );

  return {
    element,
    /**
     * @param {Origin} given
     * @param {Survey | null} survey
     */
    start(given, survey) {
      origin = given;
      centre = Number(origin.encoded[index].toFixed(3)); // so that the slider's steps land on it
      shownOffset = Number.NaN;
      track.input.min = (centre - reach).toFixed(3);
      track.input.max = (centre + reach).toFixed(3);
      hill.show(survey?.realValues(origin.capsule, index) ?? [], centre - reach, centre + reach);
      const change = survey?.classes[origin.capsule].dimensions[index];
      const [word, detail] = change ? label(change, survey) : ["", ""];
      fill(name, h(change?.kind === "single" ? "b" : "span.kind", {}, word), h("span.detail", {}, detail));
      name.hidden = !change;
      name.title = change ? account(change, survey) : "";
      track.input.setAttribute("aria-description", name.textContent);
    },
    /** @param {boolean} asGrid */
    thumbnails: (asGrid) =>
      (asGrid ? cells : ends).map(({ canvas, offset }) => ({
        canvas,
        capsules: capsulesOf(origin, { offsets: withEntry([], index, offset) }),
      })),
    /**
     * @param {number} offset  Beyond the slider's reach, its thumb waits at the end.
     * @param {boolean} sweeping
     */
    show(offset, sweeping) {
      element.classList.toggle("sweeping", sweeping);
      if (offset === shownOffset) return;
      shownOffset = offset;
      const moved = Math.abs(offset) > STEP / 10;
      track.input.value = (centre + offset).toFixed(3);
      track.fillTo(offset / reach);
      element.classList.toggle("moved", moved);
      value.data = signed(origin.encoded[index] + offset);
      reset.disabled = !moved;
      const cell = cells.find((one) => moved && one.offset === offset);
      if (pressedCell) setPressed(pressedCell.button, false);
      if (cell) setPressed(cell.button, true);
      pressedCell = cell;
    },
    /** @param {number | null} offset  What came back from the round trip. */
    markReturned(offset) {
      returned.hidden = offset === null;
      if (offset !== null) returned.style.setProperty("--at", clamp(offset / reach, -1, 1));
    },
  };
}
