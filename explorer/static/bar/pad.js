/** The drawing pad. Each finished stroke makes the drawing the input. */

import { shareOf } from "../lib/canvas.js";
import { h } from "../lib/dom.js";
import { latestOnly } from "../lib/latest.js";
import { digitCanvas, paintDigit } from "../lib/pixels.js";

/** @import {Data, Host} from "../lib/types.js" */

const SIZE = 224;
const PEN_WIDTH = 19; // on a digit that fills most of the pad, about the width of MNIST's strokes

/**
 * @param {Host} host
 * @returns {{element: HTMLElement, show: (data: Data) => void}}
 */
export function createPad(host) {
  const canvas = h("canvas.surface", { width: SIZE, height: SIZE, role: "img", "aria-label": "Drawing pad" });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round", strokeStyle: "white" });
  const result = digitCanvas("What the network is given");
  /** @type {[number, number] | null} */
  let last = null;

  /** @returns {Promise<void>} */
  async function send() {
    const { data } = pen.getImageData(0, 0, SIZE, SIZE);
    const opacities = data.filter((_, position) => position % 4 === 3);
    const ink = btoa(Array.from(opacities, (opacity) => String.fromCharCode(opacity)).join(""));
    host.change(await host.act("drawing", { ink }));
  }
  const sendLatest = latestOnly(send, host.notify);

  /** @param {PointerEvent} event */
  function drawTo(event) {
    const { x, y } = shareOf(canvas, event);
    const point = [x * SIZE, y * SIZE];
    pen.beginPath();
    pen.moveTo(...(last ?? [point[0] + 0.01, point[1]])); // a tap leaves a dot
    pen.lineTo(...point);
    pen.stroke();
    last = point;
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    drawTo(event);
  });
  canvas.addEventListener("pointermove", (event) => last && drawTo(event));
  canvas.addEventListener("lostpointercapture", () => {
    last = null;
    sendLatest();
  });

  function clear() {
    pen.clearRect(0, 0, SIZE, SIZE);
    result.getContext("2d").reset();
  }

  /** @param {boolean} open */
  function setOpen(open) {
    panel.hidden = !open;
    toggle.setAttribute("aria-expanded", String(open));
  }

  const use = () => send().then(() => setOpen(false), host.notify);
  const toggle = h("button", { "aria-expanded": "false", onclick: () => setOpen(panel.hidden) }, "Draw");
  const panel = h(
    "div.pad",
    { hidden: true },
    h("figure", {}, canvas, h("figcaption", {}, "Draw one digit.")),
    h("figure", {}, result, h("figcaption", {}, "Cropped, scaled and centred as MNIST was.")),
    h(
      "div.buttons",
      {},
      h("button", { onclick: clear }, "Clear"),
      h("button", { onclick: () => setOpen(false) }, "Close"),
      h("button.primary", { onclick: use }, "Use this drawing"),
    ),
  );
  return {
    element: h("div", { onkeydown: (event) => event.key === "Escape" && setOpen(false) }, toggle, panel),
    show({ scene, input }) {
      if (scene.drawing) paintDigit(result, input.pixels);
    },
  };
}
