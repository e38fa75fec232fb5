/** The same row of held-out digits, reconstructed at many moments of a run. */

import { fill, h } from "../../lib/dom.js";
import { whole } from "../../lib/format.js";

/** @import {History} from "./view.js" */

/**
 * @param {(moment: number | null) => void} onScrub  Null at the end, where the scrubber follows the run.
 * @returns {{element: HTMLElement, show: (snapshots: History["snapshots"], moment: number | null) => void}}
 */
export function createSnapshots(onScrub) {
  /** @type {History["snapshots"]} */
  let snapshots = [];
  const inputs = h("img", { alt: "Held-out examples" });
  const outputs = h("img", { alt: "Their reconstructions" });
  const names = h("div.names");
  const caption = h("strong");
  const scrubber = h("input", {
    type: "range",
    min: 0,
    max: 0,
    "aria-label": "Moment in the run",
    oninput() {
      draw();
      onScrub(scrubber.value === scrubber.max ? null : scrubber.valueAsNumber);
    },
  });
  const element = h(
    "div.snapshots",
    { hidden: true },
    h("span.soft", {}, "Held-out examples"),
    h("div.strip", {}, names, inputs),
    h("div", {}, h("span.soft", {}, "Decoded at "), caption, scrubber),
    h("div.strip", {}, outputs),
  );

  function draw() {
    const { step, png } = snapshots[scrubber.valueAsNumber];
    const { inputs_png, names: classes = [] } = snapshots[0];
    inputs.src = `data:image/png;base64,${inputs_png}`;
    const needsNames = classes.some((name) => /\p{L}/u.test(name)); // a digit names itself
    fill(names, needsNames && classes.map((name) => h("span", { title: name }, name)));
    outputs.src = `data:image/png;base64,${png}`;
    caption.textContent = `step ${whole(step)}`;
    scrubber.setAttribute("aria-valuetext", caption.textContent);
  }

  return {
    element,
    show(given, moment) {
      snapshots = given;
      element.hidden = snapshots.length === 0;
      scrubber.max = Math.max(0, snapshots.length - 1);
      scrubber.value = moment ?? scrubber.max;
      if (!element.hidden) draw();
    },
  };
}
