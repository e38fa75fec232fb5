/** The column of digit capsules, each with a bar for its length, at the right of a diagram. */

import { font } from "../../lib/canvas.js";
import { css } from "../../lib/theme.js";

/** @import {Frame} from "../types.js" */

export const HEIGHT = 490;
export const HEADING = 26;
export const DIGITS_WIDTH = 190;
const BAR_WIDTH = 96;

/**
 * @param {number} index
 * @param {number} rows
 * @returns {number} The y of the middle of a row.
 */
export function rowMiddle(index, rows) {
  return HEADING + ((index + 0.5) * (HEIGHT - HEADING)) / rows;
}

/**
 * @param {number} y
 * @param {number} rows
 * @returns {number} The row at `y`, or −1.
 */
export function rowAt(y, rows) {
  const row = Math.floor(((y - HEADING) * rows) / (HEIGHT - HEADING));
  return row >= 0 && row < rows ? row : -1;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {string} text
 * @param {number} x
 */
export function drawHeading(pen, { colours }, text, x) {
  Object.assign(pen, { font: font(16, 700), textAlign: "left", fillStyle: css(colours.ink) });
  pen.fillText(text, x, 10);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {number} left
 */
export function drawDigits(pen, frame, left) {
  const { couplings, time, colours, focus } = frame;
  drawHeading(pen, frame, "Digit capsules, ‖v‖", left);
  const side = Math.min(40, (HEIGHT - HEADING) / couplings.classes - 4);
  for (const [j, name] of couplings.names.entries()) {
    const y = rowMiddle(j, couplings.classes);
    const isWinner = j === couplings.winner;
    pen.fillStyle = css(isWinner ? colours.capsule : colours.panel);
    pen.strokeStyle = css(j === focus?.j ? colours.ink : colours.line);
    pen.lineWidth = j === focus?.j ? 3 : 1;
    pen.beginPath();
    pen.roundRect(left, y - side / 2, 40, side, 7);
    pen.fill();
    pen.stroke();
    Object.assign(pen, {
      font: font(24, 700),
      textAlign: "center",
      fillStyle: css(isWinner ? colours.paper : colours.ink),
    });
    pen.fillText(name, left + 20, y + 1, 36);
    pen.fillStyle = css(colours.panel);
    pen.fillRect(left + 46, y - 12, BAR_WIDTH, 24);
    pen.fillStyle = css(colours.capsule);
    pen.fillRect(left + 46, y - 12, BAR_WIDTH * couplings.length(time, j), 24);
    Object.assign(pen, {
      font: font(18, isWinner ? 700 : 400),
      textAlign: "right",
      fillStyle: css(colours.ink),
    });
    pen.fillText(couplings.length(Math.round(time), j).toFixed(2), left + DIGITS_WIDTH, y + 1);
  }
}
