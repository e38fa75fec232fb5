/** Test digits on which this model's routing is worth watching. A click makes one the input. */

import { fill, h, range } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { digitCanvas, paintDigit } from "../../lib/pixels.js";
import { argmax, valueAt } from "../couplings.js";
import { createSurvey } from "../survey.js";

/** @import {Model} from "../../lib/types.js" */
/** @import {Lens, Tab} from "../types.js" */

/** Each kind of input opens in the lens that shows best what is special about it. */
const KINDS = {
  flips: { title: "The prediction flips", lens: "flow" },
  closest: { title: "The closest calls", lens: "votes" },
  moved: { title: "The largest movement", lens: "capsule" },
};

/**
 * @param {{index: number, label: number, pixels: number[], lengths: number[][], moved: number}} input
 * @param {keyof KINDS} kind
 * @param {Model} model
 * @param {() => void} onclick
 */
function createCard({ index, label, pixels, lengths, moved }, kind, { classNames: names, config }, onclick) {
  const final = lengths[config.iterations - 1];
  const [winner, runnerUp] = range(final.length).sort((a, b) => final[b] - final[a]);
  const pair = kind === "flips" ? [argmax(lengths[0]), winner] : [winner, runnerUp];
  const caption = {
    flips: `${names[pair[0]]} → ${names[winner]}`,
    closest: `by ${(final[winner] - final[runnerUp]).toFixed(4)}`,
    moved: percent(moved, 1),
  }[kind];
  const bars = pair.map(() => h("i.bar"));
  const element = h(
    "button.offer",
    { "aria-label": `Test digit ${index}, ${caption}, label ${names[label]}`, onclick },
    paintDigit(digitCanvas(""), pixels),
    h("span.about", {}, h("span.soft", {}, "label"), h(winner === label ? "b" : "b.warn", {}, names[label])),
    h("strong", {}, caption),
    pair.map((j, row) => h("span.length", {}, names[j], h("span.track", {}, bars[row]))),
  );
  return {
    element,
    move(/** @type {number} */ time) {
      for (const [row, j] of pair.entries()) bars[row].style.scale = `${valueAt(lengths, time, j)} 1`;
    },
  };
}

/**
 * @param {Tab} tab
 * @returns {Lens}
 */
export function createInputsLens({ host, redraw }) {
  /** @type {Model} */
  let model;
  /** @type {ReturnType<typeof createCard>[]} */
  let cards = [];
  const rows = h("div");

  /** @param {any} answer */
  function list({ inputs, flips, scores }) {
    // Uniform couplings are the first pass, so what they spoil is what routing mends.
    const { spoiled: mended, mended: spoiled } = scores.uniform;
    const details = {
      flips: `between iterations 1 and ${model.config.iterations} for ${whole(flips)} digits: ${whole(mended)} become right, and ${whole(spoiled)} become wrong`,
      closest: "by the gap between the two longest capsules",
      moved: "for each class, by the share of its coupling that one primary capsule moves",
    };
    return Object.entries(KINDS).map(([kind, { title, lens }]) => {
      const made = inputs[kind].map((input) =>
        createCard(input, kind, model, () => host.change({ index: input.index, lens, iteration: null })),
      );
      cards.push(...made);
      return h(
        "section",
        { "aria-label": title },
        h("p", {}, h("strong", {}, title), " ", h("span.soft", {}, details[kind])),
        h("div.offers", {}, made.length > 0 ? made.map(({ element }) => element) : h("p", {}, "None.")),
      );
    });
  }

  const survey = createSurvey(host, (answer) => {
    cards = [];
    fill(rows, answer && list(answer));
    if (answer) redraw();
  });
  return {
    element: h("div.lens.inputs", {}, survey.element, rows),
    panels: [],
    show(data) {
      model = data.model;
      survey.follow(data);
    },
    move({ time }) {
      for (const card of cards) card.move(time);
    },
    lead: () => "Found by searching the test set with this model. Click a digit to watch it being routed.",
    notes: () => [
      h("p", {}, "Each pair of bars is the lengths ‖v‖ of two contenders, at the iteration on the clock."),
      h(
        "p.soft",
        {},
        "Labels play no part in the search. A ",
        h("b.warn", {}, "pink"),
        " one ends up misread.",
      ),
    ],
    hide: survey.stop,
  };
}
