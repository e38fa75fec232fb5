/** The bar above the tabs: the model, the input, and any problem in one sentence. */

import { createClassChooser } from "../../lib/class-chooser.js";
import { areSame, named, SOURCE_NAMES, styleFor, wordsOf } from "../../lib/classes.js";
import { fill, h } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { digitCanvas, paintDigit } from "../../lib/pixels.js";
import { createPad } from "./pad.js";

/** @import {Data, Host, Model} from "../../lib/types.js" */

/**
 * @param {Model} model
 * @returns {string}
 */
function summarise({ results, parameters, atOnce }) {
  const size = `${(parameters / 1e6).toFixed(1)}M weights`;
  const beside = atOnce === 1 ? ` · ${size}` : ""; // a pair's reading takes that room
  if (results.test_accuracy != null) return `${percent(results.test_accuracy)}${beside || " found"}`;
  return results.step == null ? size : `step ${whole(results.step)}${beside}`;
}

/**
 * @param {Data} data
 * @returns {{pixels: number[], heading: string, detail: string, isWrong: boolean}}
 */
function describeInput({ scene, model: { classNames }, input: { pixels, labels, reading } }) {
  return {
    pixels,
    heading: `Reads ${named(classNames, reading)}`,
    detail:
      labels.length > 0
        ? `label${labels.length > 1 ? "s" : ""} ${named(classNames, labels)}`
        : SOURCE_NAMES[scene.source],
    isWrong: !areSame(labels, reading),
  };
}

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {{show: (data: Data) => void, notify: (sentence: string | null) => void}}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  let listed = "";
  const pad = createPad(host);
  const models = h("select", { "aria-label": "Model", onchange: () => host.change({ model: models.value }) });
  const summary = h("span.soft.summary");
  const newer = h(
    "button",
    { hidden: true, onclick: () => host.change({ model: data.model.id }) },
    "Load newer weights",
  );
  const classes = createClassChooser("Next", (next) => host.change({ index: next }));
  const index = h("input", { type: "number", min: 0, "aria-label": "Test digit index", onchange: goToIndex });
  const random = h(
    "button",
    { onclick: () => host.change({ index: Math.floor(Math.random() * data.input.count) }) },
    "Random",
  );
  const picture = digitCanvas("Current input");
  const verdict = h("div.verdict", { role: "status", "aria-label": "Prediction" });
  const sentence = h("span", { role: "alert" });
  const notice = h(
    "div.notice.floating",
    { hidden: true },
    sentence,
    h("button", { onclick: () => notify(null) }, "Dismiss"),
  );
  const controls = h(
    "div.controls",
    { inert: true },
    h("div.group.model", {}, h("label.group", {}, "Model", models), summary, newer),
    h("div.group.input", {}, "Input", classes.element, h("label.group", {}, "#", index), random, pad.element),
    h("div.group", {}, picture, verdict),
  );
  fill(element, h("h1", {}, "CapsNet", h("br"), "Explorer"), controls, notice);

  function goToIndex() {
    const last = data.input.count - 1;
    if (index.value !== "" && index.checkValidity()) host.change({ index: index.valueAsNumber });
    else notify(`The index must be a whole number from 0 to ${whole(last)}.`);
  }

  /** @param {string | null} text */
  function notify(text) {
    notice.hidden = !text;
    sentence.textContent = text;
  }

  function listChoices() {
    const options = (/** @type {boolean} */ isRun) =>
      data.models
        .filter((model) => model.isRun === isRun)
        .map(({ id, name }) => h("option", { value: id }, name));
    const runs = options(true);
    fill(models, options(false), runs.length > 0 && h("optgroup", { label: "Your runs" }, runs));
  }

  /** @param {Data} shown */
  function show(shown) {
    const indexChanged =
      shown.scene.index !== data?.scene.index || shown.scene.drawing !== data.scene.drawing;
    data = shown;
    const { model, input, scene } = data;
    // Rebuilding an unchanged list would close it, or take the keyboard's focus away.
    const choices = JSON.stringify(data.models);
    if (choices !== listed) listChoices();
    listed = choices;
    controls.inert = false;
    models.value = model.id;
    summary.textContent = summarise(model);
    summary.title =
      model.atOnce === 2 ? `The accuracy is the share of ${wordsOf(model).thing}s found in pairs` : "";
    summary.hidden = model.hasNewer;
    newer.hidden = !model.hasNewer;
    styleFor(element, model);
    classes.show(model, input.nextOfClass, input.label);
    index.max = input.count - 1;
    if (indexChanged) index.value = scene.drawing ? "" : scene.index;
    // A tab that makes its own picture from the input says what the input is to it.
    const { pixels, heading, detail, isWrong } = data.view.barInput ?? describeInput(data);
    paintDigit(picture, pixels);
    fill(verdict, h(isWrong ? "strong.warn" : "strong", {}, heading), h("span.soft", {}, detail));
    verdict.title = data.view.barInput ? "" : `Reads ${named(model.fullNames, input.reading)}`;
    pad.show(data);
  }

  return { show, notify };
}
