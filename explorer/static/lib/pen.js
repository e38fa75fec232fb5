/** A square canvas to draw a digit on, by mouse, pen or finger. */

import { shareOf } from "./canvas.js";
import { h } from "./dom.js";
import { latestOnly } from "./latest.js";

/** @import {Host} from "./types.js" */

const SIZE = 224;
const PEN_WIDTH = 19; // on a digit that fills most of the pad, about the width of MNIST's strokes

/**
 * @param {Host} host
 * @param {string} name  For screen readers.
 * @param {(drawing: string) => void} onDrawing  Given, after each stroke, all that is drawn: cropped, scaled
 *   and centred on 28×28 as MNIST was, and coded as a scene's `drawing` (`explorer.scene.decode_drawing`).
 * @param {() => string} [model]  The id of a model whose own preparation is wanted in place of MNIST's.
 * @returns {{canvas: HTMLCanvasElement, clear: () => void, send: () => Promise<void>,
 *   sent: () => Promise<unknown>}}
 *   The canvas has the class `surface`, and takes any width from CSS. `send` calls `onDrawing` now, and
 *   rejects with a sentence if nothing is drawn. `sent` waits for the strokes made so far.
 */
export function createPen(host, name, onDrawing, model) {
  const canvas = h("canvas.surface", { width: SIZE, height: SIZE, role: "img", "aria-label": name });
  Object.assign(canvas.style, { background: "#000", cursor: "crosshair", touchAction: "none" });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round", strokeStyle: "white" });
  /** @type {{pointer: number, x: number, y: number} | null} A second finger, or a palm, draws nothing. */
  let stroke = null;
  let clearings = 0;
  let sending = Promise.resolve();

  /** @returns {Promise<void>} */
  async function send() {
    const sentAfter = clearings;
    const { data } = pen.getImageData(0, 0, SIZE, SIZE);
    const opacities = data.filter((_, position) => position % 4 === 3);
    const ink = btoa(Array.from(opacities, (opacity) => String.fromCharCode(opacity)).join(""));
    const { drawing } = await host.act("drawing", { ink, model: model?.() });
    if (sentAfter === clearings) onDrawing(drawing);
  }
  const sendLatest = latestOnly(send, host.notify);

  /** @param {PointerEvent} event */
  function drawTo(event) {
    const share = shareOf(canvas, event);
    const [x, y] = [share.x * SIZE, share.y * SIZE];
    pen.beginPath();
    pen.moveTo(stroke?.x ?? x + 0.01, stroke?.y ?? y); // a tap leaves a dot
    pen.lineTo(x, y);
    pen.stroke();
    stroke = { pointer: event.pointerId, x, y };
  }

  // Chromium takes a quick stroke for a fling even here, and would swallow the tap that follows it.
  canvas.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    if (stroke || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drawTo(event);
  });
  canvas.addEventListener("pointermove", (event) => event.pointerId === stroke?.pointer && drawTo(event));
  canvas.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== stroke?.pointer) return;
    stroke = null;
    sending = Promise.all([sending, sendLatest()]);
  });

  function clear() {
    clearings++;
    pen.clearRect(0, 0, SIZE, SIZE);
  }

  return { canvas, clear, send, sent: () => sending };
}
