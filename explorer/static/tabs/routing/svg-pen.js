// @ts-check
/** The part of a canvas's pen that Flow uses, writing SVG, so that one drawing serves the screen and the file. */

import { svg } from "../../lib/dom.js";

const ANCHORS = { left: "start", center: "middle", right: "end" };
const BELOW_MIDDLE = 0.32; // the baseline, in ems: many editors ignore `dominant-baseline`

/** @param {number} value */
const short = (value) => Number(value.toFixed(2));

/** @param {Iterable<number>} channels */
const hex = (channels) => `#${Array.from(channels, (level) => level.toString(16).padStart(2, "0")).join("")}`;

/**
 * @param {"fill" | "stroke"} role
 * @param {string} colour  As `css` writes it, which is newer than SVG editors know.
 */
function paint(role, colour) {
  const [red, green, blue, alpha] = (colour.match(/[\d.]+/g) ?? []).map(Number);
  return { [role]: hex([red, green, blue]), [`${role}-opacity`]: alpha < 1 && short(alpha) };
}

export class SvgPen {
  fillStyle = "";
  strokeStyle = "";
  lineWidth = 1;
  /** As `font` writes it. */
  font = "";
  /** @type {keyof typeof ANCHORS} */
  textAlign = "left";
  #path = "";
  #ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

  /** @param {SVGElement} group  To draw into. */
  constructor(group) {
    this.group = group;
  }

  beginPath() {
    this.#path = "";
  }

  /** @param {number[]} point */
  moveTo(...point) {
    this.#path += `M${point.map(short)}`;
  }

  /** @param {number[]} points */
  bezierCurveTo(...points) {
    this.#path += `C${points.map(short)}`;
  }

  /** @param {number[]} box  And the corners' radius. */
  roundRect(...box) {
    const [x, y, width, height, r] = box.map(short);
    const [across, down] = [width - 2 * r, height - 2 * r].map(short);
    const turn = `a${r},${r} 0 0 1 `;
    this.#path += `M${x + r},${y}h${across}${turn}${r},${r}v${down}${turn}${-r},${r}`;
    this.#path += `h${-across}${turn}${-r},${-r}v${-down}${turn}${r},${-r}z`;
  }

  fill() {
    this.group.append(svg("path", { d: this.#path, ...paint("fill", this.fillStyle) }));
  }

  stroke() {
    this.group.append(svg("path", { d: this.#path, ...this.#line() }));
  }

  /** @param {number[]} box */
  fillRect(...box) {
    this.#rectangle(box, paint("fill", this.fillStyle));
  }

  /** @param {number[]} box */
  strokeRect(...box) {
    this.#rectangle(box, this.#line());
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y  Of its middle.
   * @param {number} [room]  A longer text is squeezed into it.
   */
  fillText(text, x, y, room = Infinity) {
    const [, weight, size, family] = this.font.match(/(\d+) (\d+)px (.*)/) ?? [];
    this.#ruler.font = this.font;
    const squeezed = this.#ruler.measureText(text).width > room;
    const attributes = {
      x: short(x),
      y: short(y + BELOW_MIDDLE * Number(size)),
      "font-family": family,
      "font-size": size,
      "font-weight": weight,
      "text-anchor": ANCHORS[this.textAlign],
      ...(squeezed && { textLength: short(room), lengthAdjust: "spacingAndGlyphs" }),
      ...paint("fill", this.fillStyle),
    };
    this.group.append(svg("text", attributes, text.replace(/\p{Cc}/gu, " "))); // XML cannot hold those
  }

  /**
   * Each pixel becomes a square, and those of one colour one path.
   * @param {HTMLCanvasElement} picture
   * @param {number[]} boxes  The part to take, and where it goes.
   */
  drawImage(picture, ...boxes) {
    const [left, top, columns, rows, x, y, width, height] = boxes;
    const source = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));
    const { data } = source.getImageData(left, top, columns, rows);
    /** @type {Record<string, string>} */
    const squares = {};
    for (let at = 0; at < columns * rows; at++) {
      const colour = hex(data.subarray(4 * at, 4 * at + 3));
      squares[colour] = `${squares[colour] ?? ""}M${at % columns},${Math.floor(at / columns)}h1v1h-1z`;
    }
    const transform = `translate(${short(x)} ${short(y)}) scale(${width / columns} ${height / rows})`;
    const paths = Object.entries(squares).map(([fill, d]) => svg("path", { d, fill }));
    this.group.append(svg("g", { transform, "shape-rendering": "crispEdges" }, paths));
  }

  #line() {
    return { fill: "none", "stroke-width": short(this.lineWidth), ...paint("stroke", this.strokeStyle) };
  }

  /**
   * @param {number[]} box
   * @param {object} look
   */
  #rectangle(box, look) {
    const [x, y, width, height] = box.map(short);
    this.group.append(svg("rect", { x, y, width, height, ...look }));
  }
}
