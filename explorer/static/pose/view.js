/** Pose: one digit capsule's numbers as sliders, and the decoder's answer. */

import { decoderFor } from "../lib/decoder.js";
import { fill, h, icon, range, setPressed } from "../lib/dom.js";
import { digitCanvas, paintDigit } from "../lib/pixels.js";
import { createDimension } from "./dimension.js";
import { createSweep } from "./sweep.js";

/** @import {Decoder} from "../lib/decoder.js" */
/** @import {Data, Host, View} from "../lib/types.js" */

const PRESENT = 0.9; // the length that training gives the capsule of a digit that is there
const SHORT = 0.5;
const FRAME_BUDGET_MS = 8; // for thumbnails, so that a drag stays smooth while they fill in

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  /** @type {Decoder} */
  let decoder;
  let capsule = 0;
  let stretch = false;
  let grid = false;
  /** @type {number[]} The pose that the sliders start from. */
  let encoded = [];
  /** @type {number[]} */
  let offsets = [];
  /** @type {ReturnType<typeof createDimension>[]} */
  let dimensions = [];
  /** @type {{canvas: HTMLCanvasElement, dimension: number, offset: number}[]} */
  let unpainted = [];
  let thumbnailFrame = 0;

  const input = digitCanvas("Input digit");
  const decoded = digitCanvas("Decoded digit");
  const lead = h("p.lead");
  const caption = h("figcaption");
  const length = h("strong", { "aria-label": "Capsule length", role: "status", "aria-live": "off" });
  const warning = h("p.warn", { role: "status" });
  const stretchBox = h("input", { type: "checkbox", onchange: () => choose(capsule, stretchBox.checked) });
  const stretchLabel = h("label.group", {}, stretchBox, `Rescale this short capsule to length ${PRESENT}`);
  const capsules = h("div.capsules", { role: "group", "aria-label": "Capsule to decode" });
  const sliders = h("div.dimensions");
  const gridButton = h("button", { onclick: toggleGrid }, "Figure 4 grid");
  const sweepButton = h("button.primary", { onclick: () => sweep.toggle(range(encoded.length)) });
  const sweep = createSweep({
    reach: () => data.view.reach,
    show(dimension, offset) {
      draw(dimension === null ? offsets : offsets.with(dimension, offset), dimension);
    },
    onChange(playing) {
      fill(sweepButton, icon(playing ? "pause" : "play"), playing ? "Stop sweep" : "Play sweep");
    },
  });
  const resetButton = h(
    "button",
    { onclick: () => setOffsets(offsets.map(() => 0)) },
    icon("reset"),
    "Reset all",
  );

  fill(
    element,
    lead,
    h(
      "div.columns",
      {},
      h(
        "div.result",
        {},
        h(
          "div.side",
          {},
          h("figure", {}, input, h("figcaption", {}, "Input")),
          h("div.length", {}, "Length ‖v‖", length),
        ),
        h("figure", {}, decoded, caption),
        h("div.remark", {}, warning, stretchLabel),
        h("div.wide", {}, h("p.soft", {}, "Decode any capsule. Each bar is its length."), capsules),
        h("div.wide.group", {}, sweepButton, resetButton, gridButton),
      ),
      sliders,
    ),
  );

  /**
   * @param {number[]} shown  Offsets from the encoded pose.
   * @param {number | null} [sweeping]
   */
  function draw(shown, sweeping = null) {
    const pose = encoded.map((value, index) => value + shown[index]);
    paintDigit(decoded, decoder.decode(pose, capsule), 1);
    const norm = Math.hypot(...pose);
    length.textContent = norm.toFixed(2);
    length.classList.toggle("warn", norm > 1);
    warning.textContent = norm > 1 ? "Longer than 1: no real capsule is, so the decoder is guessing." : "";
    stretchLabel.hidden = norm > 1 || data.input.lengths[capsule] >= SHORT;
    for (const [index, dimension] of dimensions.entries()) {
      dimension.show(encoded[index], shown[index], index === sweeping);
    }
  }

  /** @param {number[]} changed */
  function setOffsets(changed) {
    offsets = changed;
    sweep.stop();
    draw(offsets);
    host.remember({ offsets: offsets.some(Boolean) ? offsets : [] });
  }

  function paintThumbnails() {
    const deadline = performance.now() + FRAME_BUDGET_MS;
    while (unpainted.length > 0 && performance.now() < deadline) {
      const { canvas, dimension, offset } = unpainted.shift();
      paintDigit(canvas, decoder.decode(encoded.with(dimension, encoded[dimension] + offset), capsule), 1);
    }
    sliders.setAttribute("aria-busy", String(unpainted.length > 0));
    if (unpainted.length > 0) thumbnailFrame = requestAnimationFrame(paintThumbnails);
  }

  function layOut() {
    setPressed(gridButton, grid);
    sliders.classList.toggle("as-grid", grid);
    lead.textContent = grid
      ? `Each row moves one dimension alone, from ${data.view.gridOffsets[0].toFixed(2).replace("-", "−")} to +${data.view.gridOffsets.at(-1)}. Click a picture to set the sliders to it.`
      : `These ${encoded.length} numbers are all that the decoder knows of the digit. Drag one, and see what it means.`;
    unpainted = dimensions.flatMap((dimension) => dimension.thumbnails(grid));
    cancelAnimationFrame(thumbnailFrame);
    sliders.setAttribute("aria-busy", "true");
    thumbnailFrame = requestAnimationFrame(paintThumbnails);
  }

  function toggleGrid() {
    grid = !grid;
    host.remember({ grid });
    layOut();
  }

  function showCapsule() {
    const pose = data.view.v[capsule];
    const scale = stretch ? PRESENT / (Math.hypot(...pose) || 1) : 1;
    encoded = pose.map((value) => value * scale);
    stretchBox.checked = stretch;
    caption.textContent = `Decoded from capsule ${data.model.classNames[capsule]}${stretch ? ", rescaled" : ""}`;
    for (const [index, button] of [...capsules.children].entries()) {
      setPressed(button, index === capsule);
      button.style.setProperty("--length", data.input.lengths[index]);
      button.title = `Length ${data.input.lengths[index].toFixed(3)}`;
    }
    layOut();
    draw(offsets);
  }

  /**
   * @param {number} chosen
   * @param {boolean} rescaled
   */
  function choose(chosen, rescaled) {
    capsule = chosen;
    stretch = rescaled && data.input.lengths[chosen] < SHORT;
    offsets = offsets.map(() => 0);
    host.remember({ capsule, stretch, offsets: [] });
    showCapsule();
  }

  function buildControls() {
    fill(
      capsules,
      data.model.classNames.map((name, index) =>
        h("button", { "aria-label": `Decode capsule ${name}`, onclick: () => choose(index, stretch) }, name),
      ),
    );
    dimensions = range(data.model.config.digit_dim).map((index) =>
      createDimension(index, data.view, {
        move: (offset) => setOffsets(offsets.with(index, offset)),
        moveAlone: (offset) => setOffsets(offsets.map((_, other) => (other === index ? offset : 0))),
        sweep: () => sweep.toggle([index]),
      }),
    );
    fill(
      sliders,
      dimensions.map((dimension) => dimension.element),
    );
  }

  return {
    prepare: ({ model }) => decoderFor(host, model),
    show(shown, prepared) {
      const isNewModel = shown.model.weights !== data?.model.weights;
      [data, decoder] = [shown, prepared];
      if (isNewModel) buildControls();
      ({ stretch, grid } = data.scene);
      capsule = data.scene.capsule ?? data.input.prediction;
      offsets = dimensions.map((_, index) => data.scene.offsets[index] ?? 0);
      paintDigit(input, data.input.pixels);
      showCapsule();
    },
    hide: sweep.stop,
  };
}
