/** The lesson's text, above the view: what to look at, a question, and then its answer. */

import { fill, h, icon } from "../../lib/dom.js";
import { elementOf } from "./prose.js";

/** @import {Prose} from "./prose.js" */

/**
 * @typedef {object} Step  As in explorer/lesson/steps.py.
 * @property {string} title
 * @property {Prose[]} heading
 * @property {string} scene
 * @property {Prose[]} text
 * @property {Prose[]} question
 * @property {Prose[]} answer
 * @property {string | null} answer_scene
 *
 * @typedef {{title: string, steps: Step[]}} Lesson
 */

/**
 * @param {object} actions
 * @param {(direction: number) => void} actions.turn
 * @param {(number: number) => void} actions.jump  To a step, counted from 1.
 * @param {(scene: string) => void} actions.follow  A link within the text.
 * @param {() => void} actions.restore
 * @param {() => void} actions.close
 */
export function createBanner({ turn, jump, follow, restore, close }) {
  const title = h("h2");
  const dots = h("nav.dots", { "aria-label": "Steps" });
  const back = h("button", { onclick: () => turn(-1) }, "Back");
  const next = h("button.primary.next", { onclick: () => turn(1) });
  const again = "Set this step's scene again";
  const reset = h("button", { "aria-label": again, title: again, onclick: restore }, icon("reset"));
  const shut = h("button.close", { "aria-label": "Close the lesson", onclick: close }, "Close");
  const waiting = h("span.soft.waiting", { hidden: true }, "The teacher goes first");
  /** @type {Step[] | null} */
  let dotted = null;
  const words = h("div.words", { "aria-live": "polite" });
  const element = h(
    "section.explorer.lesson",
    { hidden: true, "aria-label": "Lesson" },
    h("header", {}, title, waiting, dots, h("div.group", {}, reset, back, next, shut)),
    words,
  );

  const build = (/** @type {Prose} */ prose) => elementOf(prose, follow);

  /**
   * @param {string} kind
   * @param {Prose[]} prose
   * @param {string} [label]
   */
  function part(kind, prose, label) {
    const isFigure = (/** @type {Prose} */ block) => block.tag === "figure";
    const sentences = prose.filter((block) => !isFigure(block)).map(build);
    const written = h("div.written", {}, label && h("b.cue", {}, label), sentences);
    return prose.length > 0 && h(`div.${kind}`, {}, written, prose.filter(isFigure).map(build));
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  function dotFor(step, index) {
    const name = `Step ${index + 1}: ${step.title}`;
    return h("button", { "aria-label": name, title: name, onclick: () => jump(index + 1) });
  }

  /**
   * @param {Lesson} lesson
   * @param {number} number
   * @param {boolean} isRevealed
   */
  function show({ steps, title: name }, number, isRevealed) {
    const step = steps[number - 1];
    const isAsking = step.answer.length > 0 && !isRevealed;
    if (steps !== dotted) fill(dots, steps.map(dotFor));
    dotted = steps;
    for (const [index, dot] of [...dots.children].entries()) {
      dot.setAttribute("aria-current", index + 1 === number ? "step" : "false");
    }
    fill(
      title,
      h("span.soft", { title: name }, `${number} of ${steps.length}`),
      " ",
      step.heading.map(build),
    );
    const question = part("question", step.question, "Predict");
    fill(words, isRevealed ? [question, part("answer", step.answer)] : [part("text", step.text), question]);
    back.disabled = number === 1 && !isRevealed;
    next.textContent = isAsking ? "Reveal" : "Next";
  }

  /**
   * @param {number} lastStep  That may be opened.
   * @param {boolean} mayGoOn
   * @param {boolean} isFollowing
   */
  function limit(lastStep, mayGoOn, isFollowing) {
    for (const [index, dot] of [...dots.children].entries()) dot.disabled = index >= lastStep;
    next.disabled = !mayGoOn;
    waiting.hidden = mayGoOn || !isFollowing;
  }

  return { element, show, limit };
}
