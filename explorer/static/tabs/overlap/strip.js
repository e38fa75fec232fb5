/** The same capsules on a true scale: across, the gap between their two couplings; down, their number. */

import { font, Stage } from "../../lib/canvas.js";
import { css, palette } from "../../lib/theme.js";

/** @import {Gaps} from "./gaps.js" */

const [WIDTH, HEIGHT] = [420, 62];
const AXIS = 42;
const MARGIN = 5;
const DOT = 4;

/** @param {() => void} redraw */
export function createStrip(redraw) {
  const stage = new Stage("Every capsule's gap, on a true scale", WIDTH, HEIGHT, redraw);
  const across = (/** @type {number} */ gap) => WIDTH / 2 - gap * (WIDTH / 2 - MARGIN);
  /** @type {Gaps} */
  let gaps;

  /**
   * @param {number} time
   * @param {number} i
   * @returns {number[]}
   */
  const pointOf = (time, i) => [
    across(gaps.gap(time, i)),
    MARGIN + (i / gaps.capsules.length) * (AXIS - 2 * MARGIN),
  ];

  return {
    canvas: stage.canvas,
    set(/** @type {Gaps} */ shown) {
      gaps = shown;
    },
    /**
     * @param {number} time
     * @param {number | null} focus
     */
    draw(time, focus) {
      const [pen, colours] = [stage.begin(), palette(stage.canvas)];
      Object.assign(pen, { font: font(15), fillStyle: css(colours.soft) }).fillRect(0, AXIS + 2, WIDTH, 1);
      const ticks = [`1: all to ${gaps.names[0]}`, "0.5", "gap 0", "0.5", `all to ${gaps.names[1]}: 1`];
      for (const [index, text] of ticks.entries()) {
        const x = across(1 - index / 2);
        pen.textAlign = { 0: "left", 4: "right" }[index] ?? "center";
        pen.fillRect(x - 0.5, AXIS - 2, 1, 7);
        pen.fillText(text, x, HEIGHT - 7, WIDTH / 5);
      }
      const [first, second, neither] = [colours.gain, colours.capsule, colours.even].map((rgb) =>
        css(rgb, 0.85),
      );
      for (const i of gaps.capsules) {
        const [gap, [x, y]] = [gaps.gap(time, i), pointOf(time, i)];
        pen.fillStyle = Math.abs(gap) < gaps.setting.decided ? neither : gap > 0 ? first : second;
        pen.fillRect(x - DOT / 2, y - DOT / 2, DOT, DOT);
      }
      if (focus === null) return;
      pen.arc(...pointOf(time, focus), MARGIN, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: css(colours.ink), lineWidth: 2 }).stroke();
    },
    /**
     * @param {MouseEvent} event
     * @param {number} time
     * @returns {number | null}
     */
    capsuleAt(event, time) {
      const at = stage.locate(event);
      const distances = gaps.capsules.map((i) => {
        const [x, y] = pointOf(time, i);
        return Math.hypot(x - at.x, y - at.y);
      });
      const nearest = distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0);
      return distances[nearest] < 3 * DOT ? nearest : null;
    },
  };
}
