// @ts-check
/** What routing made of the two parts, and why. */

import { range } from "../../../lib/dom.js";
import { parse } from "./parse.js";

/** @import {Parse, Pose, World} from "./parse.js" */

/** @typedef {World & {wholes: string[], found: number, maxIterations: number}} Setting */

const GOOD_AGREEMENT = 0.5;
const ROUNDING = 1e-9; // as in capsnet/analysis/parts.py

/**
 * @param {Setting} world
 * @param {Parse} parsed
 * @returns {number | null} The whole that is long enough, if either is.
 */
function wholeIn(world, { lengths }) {
  const longest = Math.max(...lengths);
  return longest > world.found + ROUNDING ? lengths.indexOf(longest) : null;
}

/**
 * @param {Setting} world
 * @param {Pose[]} parts
 * @param {number} iterations
 * @returns {{parsed: Parse, whole: number | null, isSound: boolean, heading: string, why: string}}
 */
export function judge(world, parts, iterations) {
  const parsed = parse(world, parts, iterations);
  const whole = wholeIn(world, parsed);
  const best = whole ?? parsed.agreement.indexOf(Math.max(...parsed.agreement));
  const [[name, agreement], [rival, rivalAgreement]] = [best, 1 - best].map((j) => [
    world.wholes[j],
    Math.abs(parsed.agreement[j]).toFixed(2),
  ]);
  const isGood = parsed.agreement[best] >= GOOD_AGREEMENT;
  const mark = `the ${world.found} mark`;
  const said = (/** @type {string} */ heading, /** @type {string} */ why) => ({
    parsed,
    whole,
    isSound: whole !== null && isGood,
    heading,
    why,
  });

  if (whole !== null && isGood) {
    return said(
      `A ${name}`,
      `The parts agree on a ${name}, so routing sends both there. Its length passes ${mark}, the most that one part could give it alone.`,
    );
  }
  if (whole !== null) {
    return said(
      `A ${name}, on weak agreement`,
      `They agree only ${agreement} on a ${name}, but that beats the ${rival}’s ${rivalAgreement}. Each part must go somewhere, and ${iterations} iterations blow up even a small lead.`,
    );
  }
  if (iterations === 1 && isGood) {
    return said(
      "No whole yet",
      `They agree ${agreement} on a ${name}, but one iteration is no routing: each part still gives half to each whole, so no length can pass ${mark}.`,
    );
  }
  const enough = range(world.maxIterations + 1).find(
    (more) => more > iterations && wholeIn(world, parse(world, parts, more)) !== null,
  );
  if (enough) {
    return said(
      "No whole yet",
      `They agree ${agreement} on a ${name} and ${rivalAgreement} on a ${rival}. Routing would need ${enough} iterations to grow that lead past ${mark}.`,
    );
  }
  return said(
    "No whole",
    `They agree ${agreement} on a ${name} and ${rivalAgreement} on a ${rival}. With so small a lead routing has little to choose, and neither length passes ${mark}.`,
  );
}
