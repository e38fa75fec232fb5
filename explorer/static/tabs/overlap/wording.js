/** The tab's sentences, each made from the numbers of the reading on screen. */

import { h } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";

/** @import {Reading, Setting} from "./types.js" */

export const ORDINALS = ["first", "second"];
// An absent class counts as explained away if the two read cover most of the ink, and it would add little.
const MOST_INK = 2 / 3;
const LITTLE_INK = 0.1;

/**
 * @param {Setting} setting
 * @returns {boolean}
 */
function isOneClass({ digits: [first, second] }) {
  return first.label !== null && first.label === second.label;
}

/**
 * @param {Setting} setting
 * @param {Reading} reading
 * @returns {(Node | string)[]}
 */
export function answer({ model }, { read }) {
  const [first, second] = read.map((j, which) => h(`span.${ORDINALS[which]}`, {}, model.classNames[j]));
  return [`${model.name} reads `, first, " and ", second];
}

/**
 * @param {Setting} setting
 * @param {Reading} reading
 * @returns {HTMLElement} Whether the reading is right.
 */
export function judgement(setting, { read }) {
  const names = setting.model.classNames;
  const labels = setting.digits.map(({ label }) => label).filter((label) => label !== null);
  const missed = [...new Set(labels)].filter((label) => !read.includes(label)).map((label) => names[label]);
  if (missed.length > 0) return h("strong.warn", {}, `Wrong: it missed the ${missed.join(" and the ")}.`);
  if (isOneClass(setting)) return h("strong.warn", {}, `Wrong: it can report only one ${names[labels[0]]}.`);
  if (labels.length === 2) return h("strong", {}, "Both are right.");
  if (labels.length === 1) return h("span", {}, `The ${names[labels[0]]} is right; judge the other.`);
  return h("span", {}, "Drawings have no labels: you judge.");
}

/**
 * @param {Setting} setting
 * @param {Reading} reading
 * @returns {string[]} How this picture differs from any that the model was trained on.
 */
export function cautions(setting, { asked }) {
  const furthest = Math.max(...[...asked.first_at, ...asked.second_at].map(Math.abs));
  return [
    isOneClass(setting) && "Both are of one class, and its one capsule cannot hold two poses.",
    furthest > setting.trainedShift &&
      `A shift of ${furthest} px is beyond the ±${setting.trainedShift} px of training.`,
  ].filter(Boolean);
}

/**
 * @param {Setting} setting
 * @param {Reading} reading
 * @param {number} pass
 * @returns {(Node | string)[]} The true size of what the petals show.
 */
export function movement({ model, decided }, { counts, largestGaps, meanGaps, activities }, pass) {
  const even = (1 / model.config.classes).toFixed(2);
  if (pass === 1) return [`No capsule has a side yet: every coupling is ${even}.`];
  const undecided = activities.length - counts[pass - 1][0] - counts[pass - 1][1];
  return [
    "True gaps: largest ",
    h("strong", {}, largestGaps[pass - 1].toFixed(2)),
    ", weighted mean ",
    h("strong", {}, meanGaps[pass - 1].toFixed(3)),
    `; ${whole(undecided)} of ${whole(activities.length)} are under ${decided}, and back neither.`,
  ];
}

/**
 * @param {Setting} setting
 * @param {Reading} reading
 * @returns {{heading: string, sentence: string}} About the third capsule that is decoded.
 */
export function explainingAway({ model, digits }, { absent, read, lengths }) {
  const [name, first, second] = [absent.j, ...read].map((j) => model.classNames[j]);
  const [start, end] = [1, model.config.iterations].map((pass) => lengths[pass - 1][absent.j].toFixed(2));
  const course =
    start === end ? `Its length is ${end}.` : `Routing takes its length from ${start} to ${end}.`;
  if (read.includes(absent.j))
    return { heading: `The ${name} alone`, sentence: `It is one of the two read. ${course}` };
  const sentence =
    `The ${first} and the ${second} cover ${percent(absent.by_pair, 0)} of the ink. This would add ` +
    `${percent(absent.added, 0)}, and ${percent(absent.stray, 0)} of it lies off the ink. ${course}`;
  if (digits.some(({ label }) => label === absent.j))
    return { heading: `The ${name} that it missed`, sentence };
  const state = digits.some(({ label }) => label === null) ? "unread" : "absent";
  const ifLittle = absent.by_pair >= MOST_INK ? "is explained away" : "explains little";
  const outcome = absent.added < LITTLE_INK ? ifLittle : "still claims ink";
  return { heading: `The ${state} ${name} ${outcome}`, sentence };
}

/**
 * @param {Setting} setting
 * @param {{id: string, name: string}} inBar  The model that the bar names.
 * @returns {(Node | string)[]} Which model this is, and how good it is.
 */
export function scores({ model, paperError }, inBar) {
  const { results, name } = model;
  const split = ["test", "validation"].find((each) => `${each}_pairs` in results);
  const budget = results.images == null ? "" : ` after training on ${whole(results.images)} pairs`;
  const measured = split
    ? [
        "It misses ",
        h("strong", {}, percent(1 - results[`${split}_accuracy`], 1)),
        ` of the digits in ${whole(results[`${split}_pairs`])} ${split} pairs (`,
        h("strong", {}, percent(results[`${split}_pairs_wrong`], 1)),
        ` of pairs are not wholly right)${budget}. `,
      ]
    : [`It has no score yet${budget && ","}${budget}. `];
  return [
    "The model here is ",
    h("strong", {}, name),
    model.id === inBar.id ? ". " : `, because ${inBar.name} was not trained on pairs. `,
    model.config.iterations === 1 &&
      "It makes one pass, so it never routes: later iterations are a what-if. ",
    ...measured,
    "The paper's error on MultiMNIST is ",
    h("strong", {}, percent(paperError, 1)),
    ".",
  ];
}
