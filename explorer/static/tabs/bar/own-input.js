// @ts-check
/** What the user has drawn or sent, and whether it is still the input. The last thing that they did wins. */

import { createPen } from "../../lib/pen.js";
import { upload } from "../../lib/server.js";

/** @import {Host} from "../../lib/types.js" */
/** @import {Reading} from "./picture-panel.js" */

/** @typedef {{file: File, turns?: number}} Sent  `turns` are clockwise quarters. */

/**
 * @param {Host} host
 * @param {() => void} onChange
 */
export function createOwnInput(host, onChange) {
  /** @type {"pen" | "picture"} Which of them the user turned to last. */
  let source = "pen";
  let isLastChosen = () => false;
  /** @type {string | null} */
  let drawn = null;
  /** @type {Sent | null} */
  let awaited = null;
  /** @type {(Sent & {reading: Reading, place: number}) | null} */
  let picture = null;

  /** @param {typeof source} by */
  function claim(by) {
    [source, isLastChosen] = [by, host.claimInput()];
  }

  /** @param {string} drawing */
  function give(drawing) {
    host.change({ drawing, source: source === "pen" ? "drawing" : "photo" });
    claim(source); // the change itself has ended the last claim
    onChange();
  }

  function turnToPen() {
    awaited = null;
    claim("pen");
    onChange();
  }

  const pen = createPen(
    host,
    "Drawing pad",
    (drawing) => {
      if (source !== "pen" || !isLastChosen()) return;
      drawn = drawing;
      give(drawing);
    },
    () => host.scene().model,
  );
  pen.canvas.addEventListener("pointerdown", turnToPen);

  /** @param {Sent} sent */
  async function read(sent) {
    awaited = sent;
    claim("picture");
    onChange();
    const query = new URLSearchParams({ model: host.scene().model, turns: String(sent.turns ?? "") });
    /** @type {Reading | Error} */
    const reading = await upload(`picture?${query}`, sent.file).catch((error) => error);
    if (sent !== awaited) return;
    awaited = null;
    if (!isLastChosen()) return onChange();
    if (reading instanceof Error) host.notify(reading);
    else {
      const place = reading.digits.findIndex(({ drawing }) => drawing === reading.drawing);
      picture = { ...sent, reading, place };
      if (reading.drawing) give(reading.drawing);
    }
    onChange();
  }

  /** The picture and the place of its digit, unless another input has taken over. Back can return to it. */
  function currentPicture() {
    if (!picture) return null;
    const { digits } = picture.reading;
    if (digits.length === 0) return source === "picture" && isLastChosen() ? picture : null;
    const { drawing } = host.scene();
    // Two digits of a sheet may be the same to the pixel.
    if (digits[picture.place].drawing === drawing) return picture;
    const place = digits.findIndex((digit) => digit.drawing === drawing);
    return place < 0 ? null : { ...picture, place };
  }

  return {
    canvas: pen.canvas,
    picture: currentPicture,
    isWaiting: () => awaited !== null && isLastChosen(),

    /** @returns {string | null} The `drawing` that comes of what the panel shows. */
    drawing() {
      const shown = currentPicture();
      return shown ? (shown.reading.digits[shown.place]?.drawing ?? null) : drawn;
    },

    /** @param {File} file */
    take: (file) => read({ file }),

    turn() {
      const last = awaited ?? picture;
      if (last) read({ file: last.file, turns: ((last.turns ?? 0) + 1) % 4 });
    },

    /** @param {number} place */
    pick(place) {
      if (!picture) return;
      [awaited, source, picture.place] = [null, "picture", place];
      give(picture.reading.digits[place].drawing);
    },

    useStrokes() {
      turnToPen();
      return pen.send();
    },

    clear() {
      [awaited, picture, drawn, isLastChosen] = [null, null, null, () => false];
      pen.clear();
      onChange();
    },

    /** For a model that prepares its pictures in another way than the last did. */
    prepareAgain() {
      if (!isLastChosen()) return;
      const last = awaited ?? picture;
      if (source === "pen") pen.send().catch(host.notify);
      else if (last) read({ file: last.file, turns: last.turns });
    },
  };
}
