/** For each digit capsule, a map of where in the image its couplings come from. */

import { font, Stage } from "../../lib/canvas.js";
import { range } from "../../lib/dom.js";
import { paintColours } from "../../lib/pixels.js";
import { css, diverging } from "../../lib/theme.js";
import { drawHeading, HEADING, HEIGHT } from "./digits.js";

/** @import {Panel} from "../types.js" */

const WIDTH = 330;
const LABEL = 20; // the room for a class's name, left of its map

/**
 * @param {number} classes
 * @returns {{side: number, corners: {x: number, y: number}[]}}
 */
function layout(classes) {
  const columns = Math.ceil(Math.sqrt((classes * WIDTH) / HEIGHT));
  const across = WIDTH / columns;
  const down = (HEIGHT - HEADING) / Math.ceil(classes / columns);
  const corners = range(classes).map((j) => ({
    x: (j % columns) * across + LABEL,
    y: HEADING + Math.floor(j / columns) * down + 3,
  }));
  return { side: Math.min(across - LABEL, down) - 4, corners };
}

/**
 * @param {() => void} redraw
 * @returns {Panel}
 */
export function createMaps(redraw) {
  const stage = new Stage("Couplings over the image grid, for each class", WIDTH, HEIGHT, redraw);
  const cells = document.createElement("canvas");
  return {
    element: stage.canvas,
    draw(frame) {
      const { couplings, time, colours, focus } = frame;
      const { grid } = couplings.config;
      const { side, corners } = layout(couplings.classes);
      // All the maps in one picture, one above another.
      paintColours(cells, grid, grid * couplings.classes, (position) => {
        const c = couplings.map(time, Math.floor(position / grid ** 2), position % grid ** 2);
        return diverging(colours, couplings.tone(c, couplings.mapSpan), colours.panel);
      });
      const pen = stage.begin();
      drawHeading(pen, frame, "Where each one's couplings lie", 0);
      const place = focus?.place ?? (focus?.i === undefined ? null : focus.i % grid ** 2);
      for (const [j, { x, y }] of corners.entries()) {
        pen.drawImage(cells, 0, j * grid, grid, grid, x, y, side, side);
        const isWinner = j === couplings.winner;
        Object.assign(pen, {
          strokeStyle: css(isWinner ? colours.capsule : colours.line),
          lineWidth: isWinner ? 3 : 1,
        });
        pen.strokeRect(x, y, side, side);
        Object.assign(pen, {
          font: font(20, 700),
          textAlign: "right",
          fillStyle: css(isWinner ? colours.capsule : colours.ink),
        });
        pen.fillText(couplings.names[j], x - 5, y + 11, LABEL);
        if (place === null) continue;
        const cell = side / grid;
        Object.assign(pen, { strokeStyle: css(colours.ink), lineWidth: 2 });
        pen.strokeRect(x + (place % grid) * cell, y + Math.floor(place / grid) * cell, cell, cell);
      }
    },
    focusAt(event, { couplings }) {
      const { x, y } = stage.locate(event);
      const { grid } = couplings.config;
      const { side, corners } = layout(couplings.classes);
      const j = corners.findIndex((at) => x >= at.x && x < at.x + side && y >= at.y && y < at.y + side);
      if (j < 0) return null;
      const cell = (/** @type {number} */ distance) => Math.floor((distance / side) * grid);
      return { j, place: cell(y - corners[j].y) * grid + cell(x - corners[j].x) };
    },
    stops: ({ couplings }) =>
      range(couplings.config.grid ** 2).map((place) => ({ j: couplings.winner, place })),
  };
}
