/** Every dimension's measured name in every class, and all the numbers behind one of them. */

import { fill, h, range, setPressed } from "../../lib/dom.js";
import { clamp } from "../../lib/format.js";
import { digitCanvas } from "../../lib/pixels.js";
import { capsulesOf, withEntry } from "./edit.js";
import { account, label, shortName } from "./wording.js";

/** @import {Model} from "../../lib/types.js" */
/** @import {Survey} from "./survey.js" */
/** @typedef {{capsule: number, dimension: number}} Cell */

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {Model} model
 * @param {number} reach
 * @param {(cell: Cell) => void} pick
 */
export function createNames({ classNames, fullNames, config }, reach, pick) {
  /** @type {Survey | null} */
  let survey = null;
  /** @type {Cell} */
  let chosen;
  const buttons = range(config.digit_dim).map((dimension) =>
    classNames.map((_, capsule) => h("button", { onclick: () => pick({ capsule, dimension }) })),
  );
  const table = h(
    "table",
    {
      "aria-label": "Names of the dimensions in each class",
      style: `--classes: ${classNames.length}`,
      onkeydown: step,
    },
    h(
      "tr",
      {},
      h("td.soft", {}, "class"),
      classNames.map((name, capsule) => h("th", { scope: "col", title: fullNames[capsule] }, name)),
    ),
    buttons.map((row, dimension) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, dimension + 1),
        row.map((button) => h("td", {}, button)),
      ),
    ),
  );
  const pictures = ["lower end", "middle", "upper end"].map((where) =>
    digitCanvas(`Typical digit at the ${where}`),
  );
  const words = h("p", { role: "status", "aria-label": "Measured effects" });
  const scrolls = h("div.scrolls", {}, table);
  const element = h("div.names", {}, scrolls, h("div.detail", {}, pictures, words));

  /** @param {KeyboardEvent} event */
  function step(event) {
    if (!Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key];
    const capsule = clamp(chosen.capsule + across, 0, classNames.length - 1);
    const dimension = clamp(chosen.dimension + down, 0, buttons.length - 1);
    pick({ capsule, dimension });
    buttons[dimension][capsule].focus();
  }

  return {
    element,
    /**
     * @param {Survey | null} given
     * @param {number} capsule
     * @param {number | null} dimension  By default the first that has a property's name.
     */
    start(given, capsule, dimension) {
      survey = given;
      element.classList.toggle("unmeasured", !survey);
      if (!survey) return;
      const changes = survey.classes[capsule].dimensions;
      chosen = {
        capsule,
        dimension:
          dimension ??
          Math.max(
            0,
            changes.findIndex(({ kind }) => kind === "single"),
          ),
      };
      const change = changes[chosen.dimension];
      for (const [row, cells] of buttons.entries()) {
        for (const [column, button] of cells.entries()) {
          const other = survey.classes[column].dimensions[row];
          const isChosen = row === chosen.dimension && column === capsule;
          button.textContent = shortName(other);
          button.classList.toggle("single", other.kind === "single");
          button.classList.toggle("alike", other.kind !== "mixed" && shortName(other) === shortName(change));
          button.tabIndex = isChosen ? 0 : -1;
          setPressed(button, isChosen);
        }
      }
      const [cell, frame] = [buttons[0][capsule], scrolls].map((part) => part.getBoundingClientRect());
      if (cell.left < frame.left + cell.width / 2 || cell.right > frame.right)
        scrolls.scrollLeft += cell.left - frame.left - frame.width / 2;
      const name = label(change, survey).join("");
      const title = `Dimension ${chosen.dimension + 1} of class ${classNames[capsule]}: ${name}. `;
      fill(words, h("b", {}, title), account(change, survey));
    },
    focus: () => buttons[chosen.dimension][chosen.capsule].focus({ preventScroll: true }),
    thumbnails() {
      if (!survey) return [];
      const { capsule, dimension } = chosen;
      const encoded = survey.classes[capsule].typical;
      const typical = { classes: classNames.length, capsule, encoded, directions: [], partner: null };
      return pictures.map((canvas, place) => ({
        canvas,
        capsules: capsulesOf(typical, { offsets: withEntry([], dimension, (place - 1) * reach) }),
      }));
    },
  };
}
