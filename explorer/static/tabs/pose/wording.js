/** A slider's measured effect, in words. */

import { percent, signed } from "../../lib/format.js";

/** @import {Change, Survey} from "./survey.js" */

const isPosition = (/** @type {string} */ property) => property === "x" || property === "y";
const spelled = (/** @type {string} */ property) =>
  isPosition(property) ? `${property} position` : property;

/**
 * @param {Change} change
 * @param {string} property
 * @param {Survey} survey
 * @returns {string} Such as "+1.2 px".
 */
export function strength({ effects }, property, { units }) {
  const unit = units[property];
  return unit === "°" ? `${signed(effects[property], 0)}°` : `${signed(effects[property], 1)}\u00a0${unit}`;
}

/**
 * @param {Change} change
 * @returns {string} One word.
 */
export function shortName({ kind, ranked }) {
  if (kind !== "single") return kind;
  return isPosition(ranked[0]) ? "position" : ranked[0];
}

/**
 * @param {Change} change
 * @param {Survey} survey
 * @returns {[string, string]} A name, and the words that follow it.
 */
export function label(change, survey) {
  const leaders = change.ranked.slice(0, 2);
  if (change.kind === "single") return [spelled(leaders[0]), ` ${strength(change, leaders[0], survey)}`];
  if (change.kind === "local") return ["local", `: ${change.place}`];
  if (["faint", "unknown"].includes(change.kind)) return [change.kind, ""];
  if (leaders.every(isPosition)) return ["mixed", ": x and y position"];
  return [
    "mixed",
    `: ${leaders.map((property) => (isPosition(property) ? "position" : property)).join(", ")}`,
  ];
}

/**
 * @param {Change} change
 * @param {string[]} properties
 * @param {Survey} survey
 * @returns {string}
 */
export function listEffects(change, properties, survey) {
  return properties
    .map((property) => `${spelled(property)} ${strength(change, property, survey)}`.replaceAll(" ", "\u00a0"))
    .join(", ");
}

/**
 * @param {Change} change  Of a dimension.
 * @param {Survey} survey
 * @returns {string} All that was measured.
 */
export function account(change, survey) {
  if (change.kind === "unknown") return "The test set has none of this class to measure.";
  const [low, high] = change.usual.map((value) => signed(value));
  return (
    `End to end: ${listEffects(change, change.ranked, survey)}. ` +
    `These explain ${percent(change.explained, 0)} of the change. ` +
    `Nine real ${survey.noun}s in ten lie from ${low} to ${high}.`
  );
}
