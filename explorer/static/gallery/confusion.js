/** The confusion matrix. Each cell that holds digits is a button that shows them. */

import { fill, h, setPressed } from "../lib/dom.js";

/** @import {Scene} from "../lib/types.js" */

/**
 * @param {(label: number | null, prediction: number | null) => void} choose
 * @returns {{element: HTMLElement, show: (counts: number[][], names: string[], scene: Scene) => void}}
 */
export function createConfusion(choose) {
  const table = h("table", { "aria-label": "Confusion matrix" });
  let drawn = "";

  /**
   * @param {number[][]} counts
   * @param {string[]} names
   */
  function build(counts, names) {
    const worst = Math.max(
      1,
      ...counts.flatMap((row, label) => row.filter((_, prediction) => prediction !== label)),
    );
    const cell = (/** @type {number} */ label, /** @type {number} */ prediction) => {
      const count = counts[label][prediction];
      const button = h(label === prediction ? "button.right" : "button", {
        "aria-label": `${names[label]} read as ${names[prediction]}: ${count}`,
        "data-cell": [label, prediction],
        disabled: count === 0,
        onclick: () =>
          button.getAttribute("aria-pressed") === "true" ? choose(null, null) : choose(label, prediction),
      });
      button.textContent = count || "";
      button.style.setProperty("--share", count / worst);
      return h("td", {}, button);
    };
    const head = (/** @type {string} */ name, /** @type {string} */ scope) => h("th", { scope }, name);
    fill(
      table,
      h("tr", {}, h("td"), ...names.map((name) => head(name, "col"))),
      names.map((name, label) =>
        h("tr", {}, head(name, "row"), ...names.map((_, prediction) => cell(label, prediction))),
      ),
    );
  }

  return {
    element: h(
      "figure",
      {},
      table,
      h("figcaption", {}, "Rows are labels, and columns predictions. Click a cell to see its digits."),
    ),
    show(counts, names, scene) {
      if (drawn !== String(counts)) build(counts, names);
      drawn = String(counts);
      for (const button of table.querySelectorAll("button")) {
        setPressed(button, button.dataset.cell === `${scene.label},${scene.predicted}`);
      }
    },
  };
}
