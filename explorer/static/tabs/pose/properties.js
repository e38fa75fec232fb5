/** Sliders fitted to one property each, which move all the dimensions together. */

import { fill, h } from "../../lib/dom.js";
import { capsulesOf, withEntry } from "./edit.js";
import { pictureButton } from "./thumbnails.js";
import { createTrack } from "./track.js";
import { listEffects, strength } from "./wording.js";

/** @import {Edit, Origin} from "./edit.js" */
/** @import {Survey} from "./survey.js" */

const SIDE_EFFECTS_SHOWN = 2;

/**
 * @param {string[]} properties
 * @param {(slider: number, amount: number) => void} move
 */
export function createProperties(properties, move) {
  /** @type {Origin} */
  let origin;
  const rows = properties.map((property, slider) => {
    const title = property[0].toUpperCase() + property.slice(1);
    const ends = [-1, 1].map((amount) => ({
      amount,
      ...pictureButton(`${amount < 0 ? "Least" : "Most"} ${property}`, () => move(slider, amount)),
    }));
    const track = createTrack({
      min: -1,
      max: 1,
      step: 0.01,
      "aria-label": title,
      oninput: () => move(slider, track.input.valueAsNumber),
      ondblclick: () => move(slider, 0),
    });
    const effect = h("span.effect");
    const sideEffects = h("span.soft.side-effects");
    const heading = h("div.heading", {}, h("strong", {}, title), effect, sideEffects);
    const [low, high] = ends.map((end) => h("div.end", {}, end.button));
    const element = h("div.property", {}, low, heading, track.element, high);
    return { property, ends, track, effect, sideEffects, element };
  });
  const element = h(
    "div.properties",
    {},
    rows.map((row) => row.element),
  );

  return {
    element,
    /**
     * @param {Origin} given
     * @param {Survey | null} survey
     */
    start(given, survey) {
      origin = given;
      element.inert = !survey;
      for (const [slider, { property, effect, sideEffects }] of rows.entries()) {
        const change = survey?.classes[origin.capsule].fitted[slider];
        const others = change?.ranked.filter((other) => other !== property).slice(0, SIDE_EFFECTS_SHOWN);
        fill(effect, change && `${strength(change, property, survey)} end to end`);
        fill(sideEffects, change && `side effects: ${listEffects(change, others, survey)}`);
      }
    },
    thumbnails: () =>
      rows.flatMap(({ ends }, slider) =>
        ends.map(({ canvas, amount }) => ({
          canvas,
          capsules: capsulesOf(origin, { properties: withEntry([], slider, amount) }),
        })),
      ),
    /** @param {Edit} edit */
    show(edit) {
      for (const [slider, { track }] of rows.entries()) {
        const amount = edit.properties[slider] ?? 0;
        track.input.value = amount;
        track.fillTo(amount);
      }
    },
  };
}
