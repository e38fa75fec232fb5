/** Which model and input a saved file shows, in words. */

import { named, wordsOf } from "../../lib/classes.js";

/** @import {Data, Model} from "../../lib/types.js" */

const SOURCES = { drawing: "a drawing", photo: "a picture", pair: "a pair from Overlap" };

/**
 * @param {Model} model
 * @returns {string}
 */
export function modelName({ id }) {
  return id.replace(/^run:/, "");
}

/**
 * @param {Pick<Data, "scene" | "model" | "input">} data
 * @returns {string} Such as "Model classroom, test digit 11 (label 6): reads 6".
 */
export function describeSubject({ scene, model, input }) {
  const names = model.classNames;
  const shown = scene.drawing
    ? SOURCES[scene.source]
    : `test ${wordsOf(model).input} ${scene.index} (${model.atOnce === 2 ? "labels" : "label"} ${named(names, input.labels)})`;
  return `Model ${modelName(model)}, ${shown}: reads ${named(names, input.reading)}`;
}
