/** What the user has done to a pose, and the capsules that result. */

/** @import {Data, Scene} from "../../lib/types.js" */
/** @import {Survey} from "./survey.js" */

/**
 * @typedef {object} Edit  The three kinds of move add up. Their names are those in the link.
 * @property {number[]} offsets     One for each dimension; missing ones are zero.
 * @property {number[]} properties  One for each fitted slider, from −1 to 1; missing ones are zero.
 * @property {number} morph         From 0 to 1.
 *
 * @typedef {object} Origin  What an edit starts from.
 * @property {number} classes
 * @property {number} capsule
 * @property {number[]} encoded
 * @property {number[][]} directions  Of the fitted sliders; none until they are measured.
 * @property {{capsule: number, pose: number[]} | null} partner  The far end of the morph.
 */

export const PRESENT = 0.9; // the length that training gives the capsule of a digit that is there

/** @type {Edit} */
export const UNEDITED = { offsets: [], properties: [], morph: 0 };

/**
 * @param {Data} data
 * @param {Scene} scene
 * @param {Survey | null} survey
 * @returns {Origin}
 */
export function originOf({ input, view }, scene, survey) {
  const capsule = scene.capsule ?? input.prediction;
  const pose = view.v[capsule];
  const scale = scene.stretch ? PRESENT / (Math.hypot(...pose) || 1) : 1;
  return {
    classes: view.v.length,
    capsule,
    encoded: pose.map((value) => value * scale),
    directions: survey?.classes[capsule].directions ?? [],
    partner: view.partner,
  };
}

/**
 * @param {number[]} values
 * @param {number} index
 * @param {number} value
 * @returns {number[]} A copy with one entry set, and no zeros at its end, which keeps links short.
 */
export function withEntry(values, index, value) {
  const changed = Array.from({ length: Math.max(values.length, index + 1) }, (_, at) => values[at] ?? 0);
  changed[index] = Number(value.toFixed(4));
  return changed.slice(0, changed.findLastIndex(Boolean) + 1);
}

/**
 * @param {Origin} origin
 * @param {Partial<Edit>} edit
 * @returns {number[]} How far each dimension is from its encoded value, all moves together.
 */
export function totalOffsets({ capsule, encoded, directions, partner }, edit) {
  const { offsets, properties, morph } = { ...UNEDITED, ...edit };
  const moved = encoded.map((value, index) =>
    directions.reduce((sum, direction, slider) => sum + (properties[slider] ?? 0) * direction[index], value),
  );
  const rescale = Math.hypot(...encoded) / (Math.hypot(...moved) || 1); // as in `turn_pose`
  return encoded.map((value, index) => {
    const end = partner?.capsule === capsule ? partner.pose[index] : 0;
    const morphed = partner ? morph * (end - value) : 0;
    return (offsets[index] ?? 0) + (moved[index] * rescale - value) + morphed;
  });
}

/**
 * @param {Origin} origin
 * @param {Partial<Edit>} edit
 * @returns {Float32Array} The decoder's input: every class's capsule, zero but for those in use.
 */
export function capsulesOf(origin, edit) {
  const { classes, capsule, encoded, partner } = origin;
  const capsules = new Float32Array(classes * encoded.length);
  const place = (/** @type {number} */ slot, /** @type {number[]} */ pose) =>
    capsules.set(pose, slot * encoded.length);
  if (partner)
    place(
      partner.capsule,
      partner.pose.map((value) => value * (edit.morph ?? 0)),
    );
  place(
    capsule,
    totalOffsets(origin, edit).map((offset, index) => encoded[index] + offset),
  );
  return capsules;
}
