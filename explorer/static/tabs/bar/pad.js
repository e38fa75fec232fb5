/** A digit of the user's own, drawn or in a picture. Each finished stroke, or each picture, becomes the input. */

import { h, svg } from "../../lib/dom.js";
import { createPen } from "../../lib/pen.js";
import { digitCanvas, paintDigit } from "../../lib/pixels.js";
import { upload } from "../../lib/server.js";
import { acceptDropsAndPastes, filePicker } from "./picture-sources.js";

/** @import {Data, Host} from "../../lib/types.js" */

const MAX_MEGABYTES = 30; // the server's limit too
const CAMERA = "M9 3 7 6H2v15h20V6h-5l-2-3zm3 5.5a4.5 4.5 0 1 1 0 9 4.5 4.5 0 0 1 0-9z";
const CAPTIONS = { pen: "Draw one digit.", picture: "Your picture.", waiting: "Reading your picture…" };

/**
 * @param {Host} host
 * @returns {{element: HTMLElement, show: (data: Data) => void}}
 */
export function createPad(host) {
  const pen = createPen(host, "Drawing pad", (drawing) => host.change({ drawing }));
  const preview = h("img.surface", { alt: "Your picture", draggable: "false" });
  const caption = h("figcaption", { "aria-live": "polite" });
  const result = digitCanvas("What the network is given");
  /** @type {keyof CAPTIONS} */
  let mode;
  /** @type {File | null} The one whose answer is awaited: any other's comes too late. */
  let awaited = null;

  /** @param {keyof CAPTIONS} next */
  function startOver(next) {
    mode = next;
    awaited = null;
    pen.clear();
    result.getContext("2d").reset();
    pen.canvas.hidden = mode === "picture";
    pen.canvas.inert = mode === "waiting";
    preview.hidden = mode !== "picture";
    use.hidden = mode !== "pen";
    caption.textContent = CAPTIONS[mode];
  }

  /** @param {File} file */
  async function take(file) {
    if (file.size > MAX_MEGABYTES * 1e6) {
      host.notify(`The file is larger than the limit of ${MAX_MEGABYTES} MB.`);
      return;
    }
    host.notify(null);
    startOver("waiting");
    setOpen(true);
    awaited = file;
    const answer = await upload("picture", file).catch((error) => ({ error }));
    if (file !== awaited) return;
    startOver(answer.error ? "pen" : "picture");
    if (answer.error) {
      host.notify(answer.error);
      return;
    }
    preview.src = answer.preview;
    host.change({ drawing: answer.drawing });
  }

  /** @param {boolean} open */
  function setOpen(open) {
    if (!open && panel.contains(document.activeElement)) draw.focus();
    panel.hidden = !open;
    for (const toggle of [draw, photo]) toggle.setAttribute("aria-expanded", String(open));
  }

  function toggleDrawing() {
    setOpen(panel.hidden || mode === "picture");
    if (mode === "picture") startOver("pen");
  }

  function togglePictures() {
    setOpen(panel.hidden);
    if (!panel.hidden) choose.focus();
  }

  /** @param {KeyboardEvent} event */
  function closeOnEscape(event) {
    if (event.key !== "Escape" || panel.hidden) return;
    event.stopPropagation();
    setOpen(false);
  }

  const draw = h("button", { onclick: toggleDrawing }, "Draw");
  const photo = h(
    "button.photo",
    { "aria-label": "Use a picture", title: "Use a picture of a digit", onclick: togglePictures },
    svg(
      "svg",
      { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
      svg("path", { d: CAMERA, "fill-rule": "evenodd" }),
    ),
  );
  const use = h(
    "button.primary",
    { onclick: () => pen.send().then(() => setOpen(false), host.notify) },
    "Use this drawing",
  );
  const [choose, chosen] = filePicker("Choose a picture", take);
  const panel = h(
    "div.own-pad.floating",
    { role: "group", "aria-label": "Your own digit" },
    h("figure", {}, pen.canvas, preview, caption),
    h(
      "figure",
      {},
      result,
      h("figcaption", {}, "What the network is given: centred, with MNIST's size and pen."),
    ),
    h(
      "div.buttons",
      {},
      choose,
      chosen,
      filePicker("Take a photo", take, true),
      h("span.soft.hint", {}, "or drop or paste one on the page"),
    ),
    h(
      "div.buttons",
      {},
      h("button", { onclick: () => startOver("pen") }, "Clear"),
      h("button", { onclick: () => setOpen(false) }, "Close"),
      use,
    ),
  );
  const dropHint = h("div.drop-hint", { hidden: true }, "Drop a picture of one digit");
  acceptDropsAndPastes(take, (isOver) => {
    dropHint.hidden = !isOver;
  });
  startOver("pen");
  setOpen(false);

  return {
    element: h("div.own", { onkeydown: closeOnEscape }, draw, photo, panel, dropHint),
    show({ scene, input }) {
      if (scene.drawing && mode !== "waiting") paintDigit(result, input.pixels);
    },
  };
}
