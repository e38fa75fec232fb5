/** The choice of what stands beside the decoded digit, and the sentences that go with each. */

import { wordsOf } from "../../lib/classes.js";
import { fill, h, setPressed } from "../../lib/dom.js";
import { percent, signed } from "../../lib/format.js";

/** @import {Data} from "../../lib/types.js" */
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
    lead: ({ model }) =>
      `Read along a row: does one dimension mean the same for every ${wordsOf(model).kind}?`,
  },
  properties: {
    title: "Properties",
    lead: ({ model }) =>
      `One property is a direction: drag it, and all ${model.config.digit_dim} numbers move together.`,
  },
  morph: {
    title: "Morph",
    lead: ({ model }) =>
      `Drag from one ${model.noun} to another, along the straight line between their capsules.`,
  },
};

/**
 * @param {string} panel
 * @param {Data} data
 * @param {Survey} survey
 * @param {number} capsule
 * @returns {string}
 */
function describeSurvey(panel, { model }, survey, capsule) {
  const [name, { count }] = [model.classNames[capsule], survey.classes[capsule]];
  if (panel === "names") {
    const isEnough = survey.classes.every((one) => one.count >= survey.moved);
    const moved = isEnough ? survey.moved : `up to ${Math.min(survey.moved, survey.count)}`;
    return `Each is measured on ${moved} real ${model.noun}s of its class. Click one to find the others of that name.`;
  }
  if (count === 0) return `The test set has no ${name}, so nothing is measured for this capsule.`;
  const method = (/** @type {string} */ on) =>
    panel === "morph" ? "" : `Effects are measured ${on}from end to end of a slider. `;
  if (model.noun !== "digit")
    return `${method("")}Grey hills: ${count} real picture${count === 1 ? "" : "s"} of ${name}.`;
  return `${method(`on real ${name}s, `)}The grey hills are where ${count} real ${name}s lie.`;
}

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
      legend.textContent = describeSurvey(shown, data, survey, capsule);
    },
  };
}
