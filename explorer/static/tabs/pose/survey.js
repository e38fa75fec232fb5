/** Fetching what the server has measured about a model's pose dimensions. */

import { latestOnly } from "../../lib/latest.js";
import { released } from "./track.js";

/** @import {Data, Host} from "../../lib/types.js" */

/**
 * @typedef {object} Change  What one slider does, as in `capsnet.analysis.pose_change`.
 * @property {"single" | "mixed" | "local" | "faint" | "unknown"} kind  Unknown where the test set has none of the class.
 * @property {string[]} ranked
 * @property {Record<string, number>} effects
 * @property {number} explained
 * @property {string} place
 * @property {number[]} [usual]  Of a dimension: nine real digits in ten lie between these.
 *
 * @typedef {object} Survey
 * @property {{count: number, typical: number[], dimensions: Change[], fitted: Change[], directions: number[][]}[]} classes
 * @property {Record<string, string>} units  Of each property.
 * @property {number} count  The most real digits of any one class.
 * @property {number} moved  How many of them each slider was tried on, at most.
 * @property {string} noun
 * @property {(capsule: number, dimension: number) => Float32Array} realValues
 */

const POLL_MS = 200;

/**
 * @param {Host} host
 * @param {{onProgress: (share: number | null) => void, onReady: () => void}} listeners  Null on failure.
 */
export function createSurveyor(host, { onProgress, onReady }) {
  /** @type {Data | null} */
  let wanted = null;
  /** @type {{key: string, survey: Survey} | null} */
  let known = null;
  const of = (/** @type {Data} */ data) => (known?.key === data.model.key ? known.survey : null);

  async function ask() {
    await released();
    const data = wanted;
    if (!data || of(data)) return;
    const answer = await host.ask(data, "pose/meanings");
    if (answer.progress != null) {
      if (data === wanted) onProgress(answer.progress);
      setTimeout(poll, POLL_MS);
      return;
    }
    await released();
    const values = await host.ask(data, "pose/real-poses");
    const realValues = (/** @type {number} */ capsule, /** @type {number} */ dimension) => {
      const start = (capsule * data.model.config.digit_dim + dimension) * answer.count;
      return values.subarray(start, start + answer.classes[capsule].count);
    };
    known = { key: data.model.key, survey: { ...answer, noun: data.model.noun, realValues } };
    if (wanted && of(wanted)) onReady();
  }

  const poll = latestOnly(ask, (error) => {
    onProgress(null);
    host.notify(error);
  });

  return {
    /** The survey of a scene's model, or null while it is still to come. */
    of,
    /** @param {Data | null} data  Null stops the asking. */
    follow(data) {
      wanted = data;
      poll();
    },
  };
}
