/** The choice of what stands beside the decoded digit, and the sentences that go with each. */

import { fill, h, setPressed } from "../lib/dom.js";
import { percent, signed } from "../lib/format.js";

/** @import {Data} from "../lib/types.js" */
/** @import {Survey} from "./survey.js" */

/** @type {Record<string, {title: string, lead: (data: Data) => string}>} */
const PANELS = {
  sliders: {
    title: "Sliders",
    lead: ({ model }) =>
      `These ${model.config.digit_dim} numbers are all that the decoder knows. Drag one, and see what it means.`,
  },
  grid: {
    title: "Figure 4 grid",
    lead: ({ view: { gridOffsets } }) =>
      `Each row moves one dimension alone, from ${signed(gridOffsets[0])} to ${signed(gridOffsets.at(-1))}. Click a picture.`,
  },
  names: {
    title: "Names",
    lead: () => "Read along a row: does one dimension mean the same for every digit?",
  },
  properties: {
    title: "Properties",
    lead: ({ model }) =>
      `One property is a direction: drag it, and all ${model.config.digit_dim} numbers move together.`,
  },
  morph: {
    title: "Morph",
    lead: () => "Drag from one digit to another, along the straight line between their capsules.",
  },
};

/** @param {(panel: string) => void} open */
export function createPanels(open) {
  const lead = h("p.lead");
  const buttons = Object.entries(PANELS).map(([panel, { title }]) => ({
    panel,
    button: h("button", { onclick: () => open(panel) }, title),
  }));
  const choices = h(
    "div.segments",
    { role: "group", "aria-label": "Pose view" },
    buttons.map(({ button }) => button),
  );
  const legend = h("p.legend.soft");

  /** @param {number | null} share  Null if the measurement failed. */
  function showProgress(share) {
    if (share === null) return fill(legend, "The dimensions could not be measured.");
    const bar = h("progress", { "aria-label": "Measuring the dimensions", value: share });
    fill(legend, `Measuring what each dimension does in this model: ${percent(share, 0)}`, bar);
  }

  return {
    header: h("div.header", {}, lead, choices),
    legend,
    showProgress,
    /**
     * @param {string} shown
     * @param {Data} data
     * @param {Survey | null} survey
     * @param {number} capsule
     */
    show(shown, data, survey, capsule) {
      lead.textContent = PANELS[shown].lead(data);
      for (const { panel, button } of buttons) setPressed(button, panel === shown);
      if (!survey) {
        if (!legend.querySelector("progress")) showProgress(0);
        return;
      }
      const plural = `${data.model.classNames[capsule]}s`;
      const method =
        shown === "morph" ? "" : `Effects are measured on real ${plural}, from end to end of a slider. `;
      legend.textContent =
        shown === "names"
          ? `Each is measured on ${survey.moved} real digits of its class. Click one to find the others of that name.`
          : `${method}The grey hills are where ${survey.count} real ${plural} lie.`;
    },
  };
}
