/** Digits on canvases: one canvas pixel for each of the digit's, enlarged by CSS. */

import { h } from "./dom.js";

/**
 * @param {string} name  For screen readers; empty where the picture only decorates a named control.
 * @returns {HTMLCanvasElement}
 */
export function digitCanvas(name) {
  return h("canvas.digit", name ? { role: "img", "aria-label": name } : { "aria-hidden": "true" });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {(position: number) => ArrayLike<number>} colourAt  Red, green and blue, row by row.
 */
export function paintColours(canvas, width, height, colourAt) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let position = 0; position < width * height; position++)
    image.data.set(colourAt(position), 4 * position);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ArrayLike<number>} pixels  A square, row by row.
 * @param {number} [white]  The value of full ink.
 * @returns {HTMLCanvasElement}
 */
export function paintDigit(canvas, pixels, white = 255) {
  const size = Math.sqrt(pixels.length);
  const grey = new Uint8ClampedArray(3);
  paintColours(canvas, size, size, (position) => grey.fill((255 * pixels[position]) / white));
  return canvas;
}
