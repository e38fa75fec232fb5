// @ts-check
/** A slider's measured effect, in words. */

import { percent, signed } from "../../lib/format.js";

/** @import {Change, Frame, Survey} from "./survey.js" */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} detail  The words that follow it.
 * @property {"earned" | "plain" | "poor"} standing  Poor: fitted to that name, but measured to do otherwise.
 */

const isPosition = (/** @type {string} */ property) => property === "x" || property === "y";
const spelled = (/** @type {string} */ property) =>
  isPosition(property) ? `${property} position` : property;

/**
 * @param {Change} change
 * @param {string} property
 * @param {Survey} survey
 * @returns {string} Such as "+1.2 px".
 */
function strength({ effects }, property, { units }) {
  const unit = units[property];
  return unit === "°" ? `${signed(effects[property], 0)}°` : `${signed(effects[property], 1)}\u00a0${unit}`;
}

/**
 * @param {Change} change
 * @param {Survey} survey
 * @returns {[string, string]}
 */
function measuredName(change, survey) {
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
 * @param {Frame} frame
 * @param {number} index
 * @param {Survey} survey
 * @returns {Label}
 */
export function label({ dimensions, fits, lengthening }, index, survey) {
  const change = dimensions[index];
  const [name, detail] = measuredName(change, survey);
  if (change.kind === "unknown") return { name, detail, standing: "plain" };
  if (fits?.[index] === false) {
    const intended = spelled(Object.keys(survey.units)[index]);
    return { name: `${intended}?`, detail: ` ${name}${detail}`, standing: "poor" };
  }
  if (lengthening !== undefined && index === dimensions.length - 1) {
    const also = change.kind === "single" ? `, and ${name}` : "";
    return { name: "length", detail: ` ${signed(lengthening)}${also}`, standing: "earned" };
  }
  return { name, detail, standing: change.kind === "single" ? "earned" : "plain" };
}

/**
 * @param {Frame} frame
 * @param {number} index
 * @param {Survey} survey
 * @param {string} noun
 * @returns {string} All that was measured.
 */
export function account({ dimensions, fits }, index, survey, noun) {
  const change = dimensions[index];
  if (change.kind === "unknown") return "The test set has none of this class to measure.";
  const [low, high] = change.usual.map((value) => signed(value));
  const effects = change.ranked.map((property) =>
    `${spelled(property)} ${strength(change, property, survey)}`.replaceAll(" ", "\u00a0"),
  );
  return (
    (fits?.[index] === false ? "A poor fit: it does not earn the name that it was fitted to. " : "") +
    `End to end: ${effects.join(", ")}. These explain ${percent(change.explained, 0)} of the change. ` +
    `Nine real ${noun}s in ten lie from ${low} to ${high}.`
  );
}
