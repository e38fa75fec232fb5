/** Choosing what to train. The server checks the values, and says what is wrong with them. */

import { fill, h, icon } from "../lib/dom.js";

export const SETTINGS = {
  epochs: "Epochs",
  learning_rate: "Learning rate",
  batch_size: "Batch size",
  iterations: "Routing iterations",
  reconstruction_weight: "Reconstruction weight",
};

/** @typedef {Record<string, {summary: string, settings: Record<string, number>}>} Presets */

/**
 * @param {(settings: object) => void} start
 * @returns {{element: HTMLElement, show: (presets: Presets) => void}}
 */
export function createForm(start) {
  /** @type {Presets | null} */
  let presets = null;
  const preset = h("select", { "aria-label": "Preset", onchange: applyPreset });
  const summary = h("p.soft");
  const boxes = Object.keys(SETTINGS).map((name) => h("input", { type: "number", name, step: "any" }));

  function applyPreset() {
    const { summary: text, settings } = presets[preset.value];
    summary.textContent = `${text[0].toUpperCase()}${text.slice(1)}.`;
    for (const box of boxes) box.value = settings[box.name];
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const values = boxes.map((box) => [box.name, box.value === "" ? "" : box.valueAsNumber]);
    start({ preset: preset.value, ...Object.fromEntries(values) });
  }

  const rows = boxes.map((box) => h("label", {}, SETTINGS[box.name], box));
  return {
    element: h(
      "form",
      { onsubmit, novalidate: true },
      h("div.group", {}, preset, h("button.primary", { type: "submit" }, icon("play"), "Start")),
      summary,
      h("details", {}, h("summary", {}, "Settings"), rows),
    ),
    show(given) {
      if (presets) return;
      presets = given;
      fill(
        preset,
        Object.keys(presets).map((name) => h("option", {}, name)),
      );
      applyPreset();
    },
  };
}
