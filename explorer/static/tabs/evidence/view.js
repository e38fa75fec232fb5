/** Evidence: a scoreboard of the claims made for capsules, each opening into its experiment. */

import { fill, h, setPressed } from "../../lib/dom.js";
import { hideTooltip } from "../../lib/tooltip.js";
import { barTable } from "./bars.js";
import { claimCard, scoreboard } from "./claims.js";
import { gainsLine } from "./gains.js";
import { legend, linePlot } from "./lines.js";
import { createWarp } from "./warp.js";

/** @import {Data, Host, View} from "../../lib/types.js" */

/** Each page's button, and what to look for. */
const SHOWN = {
  scoreboard: ["Scoreboard", "Open one for its evidence."],
  digits: [
    "MNIST",
    "Five heads on one trunk of five convolutions; the last row has only two. Shorter is better.",
  ],
  "table1-tuned": [
    "Table 1",
    "Shorter is better. Is a gap wider than the seeds’ scatter? The CNN has one more convolution.",
  ],
  overlaps: [
    "Overlaps",
    "A pair is wrong unless both its digits are read, so shorter is better. Does routing help?",
  ],
  viewpoints: [
    "Viewpoints",
    "All learned from digits that were only moved. Which loses least when they are warped?",
  ],
  warp: ["Warp a digit", "Turn, shear, scale and move the digit. Which network loses it first?"],
  examples: [
    "Few examples",
    "Test error: shorter is better. If capsules need fewer examples, they lead most on the left.",
  ],
  iterations: [
    "Iterations",
    "Route for longer than in training. If routing settles, the changes fall to zero.",
  ],
};
const NO_VERDICT =
  "The paper’s network against a CNN that was deeper and tuned more: no verdict between the two.";
const UNDER_MORE = {
  timing: ["Time", "Shares of one training step. Does a stage’s time match its arithmetic?"],
  table1: ["Table 1, unequal tuning", NO_VERDICT],
  multimnist: ["Overlaps, deeper CNN", NO_VERDICT],
  affine: ["Viewpoints, deeper CNN", NO_VERDICT],
  sizes: ["Examples, deeper CNN", NO_VERDICT],
  tuning: [
    "Tuning the deeper CNN",
    "How the deeper CNN was chosen. Shorter is better, and the ticked one competes.",
  ],
};
const PAGES = { ...SHOWN, ...UNDER_MORE };
const PREDICT = "Predict first: what will our smaller networks show?";

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  const open = (/** @type {string} */ evidence) => host.change({ evidence });
  const buttons = Object.entries(SHOWN).map(([page, [title]]) =>
    h("button", { value: page, onclick: () => open(page) }, title),
  );
  const more = h(
    "select",
    { "aria-label": "More experiments", onchange: () => open(more.value) },
    h("option", { value: "", disabled: true, selected: true }, "More…"),
    Object.entries(UNDER_MORE).map(([value, [title]]) => h("option", { value }, title)),
  );
  const lead = h("p.lead");
  const veil = h("button", { onclick: () => host.change({ evidence_hidden: !isHidden }) });
  const floor = h("section");
  const footer = h("footer");
  const warp = createWarp(host);
  let isHidden = false;
  fill(
    element,
    h("nav.segments", { "aria-label": "Experiment" }, buttons, more),
    h("header", {}, lead, veil),
    floor,
    footer,
  );

  /** @param {Data} data */
  function showFooter({ view, mayManage }) {
    const add = () => host.change({ tab: "training", contest: view.contest });
    fill(
      footer,
      view.protocol &&
        h(
          "p.soft",
          {},
          view.yours && h("strong.yours", {}, "Your own rerun. "),
          view.ownRuns > 0 && h("strong.yours", {}, "◆ is a single run of yours. "),
          view.protocol,
        ),
      view.protocol && view.contest && mayManage && h("button", { onclick: add }, "Add a point"),
    );
  }

  return {
    show(data) {
      const { view } = data;
      const losesFocus = floor.contains(document.activeElement) && floor.className !== view.page;
      isHidden = view.hidden;
      hideTooltip();
      more.value = view.page in UNDER_MORE ? view.page : "";
      more.classList.toggle("current", view.page in UNDER_MORE);
      for (const button of buttons) setPressed(button, button.value === view.page);
      lead.textContent = introduce(view);
      veil.textContent = isHidden ? "Reveal our results" : "Hide our results";
      veil.classList.toggle("primary", isHidden);
      floor.className = view.page;
      if (view.page !== "warp") warp.stop();
      if (view.page === "scoreboard") fill(floor, scoreboard(view.claims, open), gainsOf(view));
      else if (view.page !== "warp") fill(floor, experiment(view));
      else {
        if (!warp.element.isConnected) fill(floor, warp.element);
        warp.show(data);
      }
      showFooter(data);
      if (losesFocus) [...buttons, more].find((control) => control.value === view.page).focus();
    },
    hide() {
      hideTooltip();
      warp.stop();
    },
  };
}

/**
 * @param {Data["view"]} view
 * @returns {string}
 */
function introduce({ page, hidden, claims }) {
  if (hidden && page !== "warp" && page !== "tuning") return PREDICT;
  if (page !== "scoreboard") return PAGES[page][1];
  const held = claims.filter(({ verdict }) => verdict === "held").length;
  return `At this size and budget, ${held} of these ${claims.length} claims held. ${PAGES[page][1]}`;
}

/**
 * @param {Data["view"]} view
 * @returns {HTMLElement | undefined}
 */
function gainsOf({ gains, yours }) {
  return gains && gainsLine(gains, yours);
}

/**
 * @param {Data["view"]} view
 * @returns {(HTMLElement | undefined)[]}
 */
function experiment(view) {
  const { problem, bars, plots, claims, yours } = view;
  return [
    problem && h("p.problem.warn", { role: "alert" }, problem),
    bars && barTable(bars, yours ? "Yours" : "Ours"),
    gainsOf(view),
    plots &&
      h(
        "div.charts",
        {},
        h(
          "div.plots",
          {},
          plots.map((plot) => linePlot(plot).element),
        ),
        legend(plots[0]),
      ),
    claims.length > 0
      ? h(
          "div.cards",
          {},
          claims.map((claim) => claimCard(claim, Boolean(bars?.columns[0].paper))),
        )
      : undefined,
  ];
}
