/** The stand-in for the server: the answers that explorer/server/exports/answers.py put in the file. */

import { range } from "../../../lib/dom.js";
import { fromFloat16 } from "../../../lib/float16.js";

/** @import {Scene} from "../../../lib/types.js" */

/**
 * @param {string} base64
 * @returns {ArrayBuffer}
 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

/**
 * @param {Float32Array} numbers
 * @param {number[]} shape  Of one row.
 * @param {number} row
 * @returns {any} That row, as nested arrays.
 */
function rowOf(numbers, shape, row) {
  if (shape.length === 0) return numbers[row];
  return range(shape[0]).map((index) => rowOf(numbers, shape.slice(1), row * shape[0] + index));
}

/**
 * @param {object} contents
 * @param {Record<string, {by: string[], found: Record<string, any>}>} contents.answers
 * @param {Record<string, {shape: number[], float32: string}>} contents.capsules
 * @param {string} contents.decoder
 */
export function createAnswers({ answers, capsules, decoder }) {
  const tables = Object.entries(capsules).map(([name, { shape, float32 }]) => ({
    name,
    shape,
    numbers: new Float32Array(bytesOf(float32)),
  }));

  /**
   * @param {any} usual  The answer when nothing is selected.
   * @param {Scene} scene
   */
  function ofCapsule(usual, { voter, towards }) {
    const i = voter ?? usual.i;
    const own = tables.map(({ name, shape, numbers }) => [name, rowOf(numbers, shape, i)]);
    return { ...usual, ...Object.fromEntries(own), i, j: towards ?? usual.j };
  }

  return {
    /**
     * @param {string} path  A question's, or a tab's name for its view.
     * @param {Scene} scene
     * @returns {any}
     */
    to(path, scene) {
      const table = answers[path];
      const under = (/** @type {Scene} */ values) =>
        table?.found[table.by.map((name) => values[name] ?? "").join("|")];
      const answer = under(scene) ?? under({ ...scene, capsule: null }); // only a pair's runner-up has its own
      if (!answer) throw new Error("That is not in this file: it needs CapsNet Explorer itself.");
      if (path === "routing/capsule") return ofCapsule(answer, scene);
      return answer.float16 ? fromFloat16(bytesOf(answer.float16)) : answer;
    },
    decoderWeights: () => fromFloat16(bytesOf(decoder)),
  };
}
