/** The words and true numbers that go with the pictures. */

import { h, range } from "../lib/dom.js";

/** @import {Frame} from "./view.js" */

/**
 * @param {Frame} frame  One with a focus.
 * @returns {(Node | string)[]} The lines of its tooltip.
 */
export function describeFocus({ couplings, time, focus: { i, j, place } }) {
  const pass = Math.round(time);
  const { names, config } = couplings;
  const history = (/** @type {(pass: number) => number} */ valueAt) =>
    `Iteration${pass > 1 ? `s 1 to ${pass}` : " 1"}: ${range(pass)
      .map((index) => valueAt(index + 1).toFixed(2))
      .join(" → ")}`;
  if (place !== undefined) {
    const { row, column } = couplings.place(place);
    return [
      h("strong", {}, `Mean c to digit ${names[j]} = ${couplings.map(pass, j, place).toFixed(3)}`),
      `The ${config.primary_types} capsules at row ${row}, column ${column}, weighted by length`,
      history((at) => couplings.map(at, j, place)),
    ];
  }
  if (i === undefined) {
    const title = `Digit capsule ${names[j]}: ‖v‖ = ${couplings.length(pass, j).toFixed(3)}`;
    return [h("strong", {}, title), history((at) => couplings.length(at, j))];
  }
  const shares = couplings.row(pass, i);
  const target = j ?? shares.indexOf(Math.max(...shares));
  const { type, row, column } = couplings.place(i);
  return [
    h("strong", {}, `Primary capsule ${i} to digit ${names[target]}: c = ${shares[target].toFixed(3)}`),
    `Type ${type}, row ${row}, column ${column}; length ‖u‖ = ${couplings.activities[i].toFixed(3)}`,
    history((at) => couplings.c(at, i, target)),
  ];
}

/**
 * @param {Frame} frame
 * @param {boolean} heatmap
 * @returns {Node[]}
 */
export function describeScales({ couplings, time }, heatmap) {
  const { even, emphasis, names, winner } = couplings;
  const all = couplings.ofPass("c", Math.round(time)).sort();
  const span = heatmap ? couplings.heatSpan : couplings.mapSpan;
  const ends = [-span, 0, span].map((doublings) =>
    h("span", {}, (even * 2 ** doublings).toFixed(span < 0.5 ? 3 : 2)),
  );
  const widths =
    emphasis > 1
      ? `Widths are exaggerated: they follow c to the power ${emphasis}.`
      : "A ribbon's width is its coupling c.";
  return [
    h(
      "p",
      {},
      "Couplings now run from ",
      h("strong", {}, all[0].toFixed(3)),
      " to ",
      h("strong", {}, all.at(-1).toFixed(3)),
      ".",
    ),
    !heatmap && h("p.soft", {}, `${widths} The number by each patch is its true c to ${names[winner]}.`),
    h("div.scale", {}, h("div.ramp"), h("div.ends", {}, ends)),
    h(
      "p.soft",
      {},
      `In the ${heatmap ? "heatmap" : "maps"}, `,
      h("b.gain", {}, "orange"),
      " is above an equal share and ",
      h("b.loss", {}, "violet"),
      " below (log scale).",
    ),
  ];
}
