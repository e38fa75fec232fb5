/** The outlines of the parts and the wholes, each in its own frame, and how one is drawn at a pose. */

import { css } from "../../../lib/theme.js";
import { RADIANS } from "../lib/geometry.js";

/** @import {Rgb} from "../../../lib/theme.js" */
/** @import {Pose} from "./parse.js" */

const circle = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 0 0 ${2 * radius} 0a${radius} ${radius} 0 0 0 ${-2 * radius} 0`;

/** A whole's outline leaves out its two parts. */
const SHAPES = {
  nose: new Path2D("M0 -.19 .16 .15H-.16z"),
  mouth: new Path2D("M-.3 -.07H.3A.3 .18 0 0 1 -.3 -.07z"),
  face: new Path2D(circle(0, 0.04, 0.58) + circle(-0.25, -0.18, 0.07) + circle(0.25, -0.18, 0.07)),
  boat: new Path2D("M0 .17V-.42l-.13 .05 .13 .05M-.4 .42q.08 -.06 .16 0t.16 0 .16 0 .16 0 .16 0"),
};

/**
 * @param {CanvasRenderingContext2D} pen  In the board's units, from −1 to 1.
 * @param {string} name
 * @param {Pose} pose
 * @param {{colour: Rgb, alpha?: number, width?: number, dashed?: boolean}} style  Filled, unless given a width.
 */
export function drawShape(pen, name, [x, y, angle], { colour, alpha = 1, width, dashed = false }) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle * RADIANS);
  pen.fillStyle = pen.strokeStyle = css(colour, alpha);
  if (width) {
    Object.assign(pen, { lineWidth: width, lineJoin: "round" });
    if (dashed) pen.setLineDash([2.4 * width, 1.6 * width]);
    pen.stroke(SHAPES[name]);
  } else pen.fill(SHAPES[name]);
  pen.restore();
}

/**
 * @param {import("../../../lib/canvas.js").Stage} stage  A square one.
 * @returns {CanvasRenderingContext2D} Blank, and in the board's units.
 */
export function beginBoard(stage) {
  const pen = stage.begin();
  pen.translate(stage.width / 2, stage.height / 2);
  pen.scale(stage.width / 2, stage.height / 2);
  return pen;
}
