/** The two lenses that only show the couplings: the tab's first screen, and the heatmap. */

import { h } from "../../../lib/dom.js";
import { describeColours, describeCouplings } from "../describe.js";
import { createFlow } from "../panels/flow.js";
import { createHeatmap } from "../panels/heatmap.js";
import { createMaps } from "../panels/maps.js";

/** @import {Lens, Tab} from "../types.js" */

/**
 * @param {Tab} tab
 * @returns {Lens}
 */
export function createFlowLens({ redraw }) {
  const [flow, maps] = [createFlow(redraw), createMaps(redraw)];
  return {
    element: h("div.lens.flow", {}, flow.element, maps.element),
    panels: [flow, maps],
    lead: ({ couplings }) =>
      `Press play. Every coupling starts at ${couplings.even.toFixed(2)}, then grows where a capsule's vote agrees with the outcome.`,
    notes(frame) {
      const { emphasis, names, winners, mapSpan } = frame.couplings;
      const widths =
        emphasis > 1
          ? `Widths are exaggerated: they follow c to the power ${emphasis}.`
          : "A ribbon's width is its coupling c.";
      return [
        describeCouplings(frame),
        h(
          "p.soft",
          {},
          `${widths} The number by each patch is its true c to ${winners.map((j) => names[j]).join(" or ")}${winners.length > 1 ? ", whichever it sides with" : ""}.`,
        ),
        ...describeColours(frame, mapSpan, "In the maps"),
      ];
    },
  };
}

/**
 * @param {Tab} tab
 * @returns {Lens}
 */
export function createHeatmapLens({ redraw }) {
  const heatmap = createHeatmap(redraw);
  return {
    element: h("div.lens", {}, heatmap.element),
    panels: [heatmap],
    lead: ({ couplings }) =>
      `Look along the ${couplings.winners.length > 1 ? "two winners' rows" : "winner's row"}: a few couplings move far, and most hardly at all. Click any column.`,
    notes: (frame) => [
      describeCouplings(frame),
      ...describeColours(frame, frame.couplings.heatSpan, "In the heatmap"),
    ],
  };
}
