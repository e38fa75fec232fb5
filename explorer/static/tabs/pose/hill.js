/** Where real digits lie along one slider, as a smooth hill behind it. */

import { range, svg } from "../../lib/dom.js";

const POINTS = 60;
const SMOOTHING = 0.04; // the standard deviation of each digit's bump, as a share of the slider
const WORTH_AN_ARROW = 0.25; // the share of digits beyond one end

export function createHill() {
  const outline = svg("polygon");
  const element = svg(
    "svg",
    { class: "hill", viewBox: `0 0 ${POINTS} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    outline,
  );
  const arrows = ["M0 .35l2.5 -.25v.5z", `M${POINTS} .35l-2.5 -.25v.5z`].map((d) => svg("path", { d }));
  element.append(...arrows);

  return {
    element,
    /**
     * Every hill is drawn equally high, so only its place and breadth mean anything.
     * @param {Float32Array} values
     * @param {number} low  The slider's ends.
     * @param {number} high
     */
    show(values, low, high) {
      const density = (/** @type {number} */ at) => {
        let total = 0;
        // By index: an iterator here would take a frame's time for each new input.
        for (let index = 0; index < values.length; index++) {
          const distance = Math.abs(values[index] - at) / (SMOOTHING * (high - low));
          if (distance < 4) total += Math.exp(-0.5 * distance * distance);
        }
        return total;
      };
      const heights = range(POINTS + 1).map((point) => density(low + ((high - low) * point) / POINTS));
      const beyond = [values.filter((value) => value < low), values.filter((value) => value > high)];
      // The top of the hill may be off the slider, and its foot must not then look like a peak.
      const peak = Math.max(1, ...heights, ...beyond.flatMap((outside) => Array.from(outside, density)));
      const points = heights.map((height, point) => `${point},${(1 - height / peak).toFixed(3)}`);
      outline.setAttribute("points", `0,1 ${points.join(" ")} ${POINTS},1`);
      for (const [end, arrow] of arrows.entries()) {
        arrow.toggleAttribute("hidden", beyond[end].length <= WORTH_AN_ARROW * values.length);
      }
    },
  };
}
