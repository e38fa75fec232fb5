/** Every coupling at once: a column for each primary capsule, a row for each digit capsule. */

import { Stage } from "../../lib/canvas.js";
import { paintColours } from "../../lib/pixels.js";
import { css, diverging } from "../../lib/theme.js";
import { DIGITS_WIDTH, drawDigits, drawHeading, HEADING, HEIGHT, rowAt } from "./digits.js";

/** @import {Panel} from "../types.js" */

const WIDTH = 1020;
const MAP_WIDTH = WIDTH - DIGITS_WIDTH - 6;
const SHADES = 64; // each side of an equal share

/**
 * @param {() => void} redraw
 * @returns {Panel}
 */
export function createHeatmap(redraw) {
  const stage = new Stage("Heatmap of all couplings", WIDTH, HEIGHT, redraw);
  const cells = document.createElement("canvas");
  return {
    element: stage.canvas,
    draw(frame) {
      const { couplings, time, colours, focus } = frame;
      const { count, classes, sorted, names, winner } = couplings;
      const shades = Array.from({ length: 2 * SHADES + 1 }, (_, at) =>
        diverging(colours, at / SHADES - 1, colours.panel),
      );
      paintColours(cells, count, classes, (position) => {
        const c = couplings.c(time, sorted[position % count], Math.floor(position / count));
        return shades[
          Math.round(SHADES * (1 + Math.max(-1, Math.min(1, couplings.tone(c, couplings.heatSpan)))))
        ];
      });
      const pen = stage.begin();
      pen.drawImage(cells, 0, HEADING, MAP_WIDTH, HEIGHT - HEADING);
      if (focus?.i !== undefined) {
        const width = MAP_WIDTH / count;
        Object.assign(pen, { strokeStyle: css(colours.ink), lineWidth: 1.5 });
        pen.strokeRect(sorted.indexOf(focus.i) * width - 1, HEADING, width + 2, HEIGHT - HEADING - 1);
      }
      const heading = `All ${count.toLocaleString("en")} primary capsules, sorted by their coupling to ${names[winner]}`;
      drawHeading(pen, frame, heading, 0);
      drawDigits(pen, frame, WIDTH - DIGITS_WIDTH);
    },
    focusAt(event, { couplings }) {
      const { x, y } = stage.locate(event);
      const j = rowAt(y, couplings.classes);
      if (j < 0) return null;
      return x >= MAP_WIDTH
        ? { j }
        : { i: couplings.sorted[Math.floor((x / MAP_WIDTH) * couplings.count)], j };
    },
    stops: ({ couplings }) => couplings.sorted.map((i) => ({ i })),
  };
}
