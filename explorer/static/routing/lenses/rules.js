/** Does routing matter? This digit and the whole test set, under other rules for the couplings. */

import { fill, h, range, setPressed } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { digitCanvas, paintDigit } from "../../lib/pixels.js";
import { argmax } from "../couplings.js";
import { describeRange } from "../describe.js";
import { createLedger, limitFor } from "../ledger.js";
import { createSurvey } from "../survey.js";

/** @import {Lens, Tab} from "../types.js" */

const RULES = {
  dynamic: ["Dynamic", "The paper's routing by agreement."],
  uniform: ["Uniform", "No routing: the shares stay equal."],
  shuffled: ["Shuffled", "Each capsule gets another's couplings."],
  "wrong-axis": ["Wrong axis", "A common bug: softmax over i, not j."],
};
const TINY = 0.1; // when even the longest capsule is shorter than this, the bars are enlarged

/**
 * @param {{accuracy: number, mistakes: number, spoiled: number, longest: number}} score
 * @param {boolean} isDynamic
 * @returns {HTMLElement[]}
 */
function describeScore({ accuracy, mistakes, spoiled, longest }, isDynamic) {
  return [
    h("strong", {}, percent(accuracy)),
    h("span", {}, `${whole(mistakes)} wrong${isDynamic ? "" : ` (${whole(spoiled)} new)`}`),
    h("span", {}, `Mean top ‖v‖ ${longest.toPrecision(2)}`),
  ];
}

/**
 * @param {Tab} tab
 * @returns {Lens}
 */
export function createRulesLens({ host }) {
  let found;
  let hasMarks = false;
  /** @type {HTMLElement[]} */
  let figures = [];
  const cards = Object.entries(RULES).map(([rule, [title, meaning]]) => {
    const score = h("span.score");
    const onclick = () => host.change({ rule });
    return {
      rule,
      score,
      button: h("button.rule", { onclick }, h("b", {}, title), h("span", {}, meaning), score),
    };
  });
  const survey = createSurvey(host, (answer) => {
    for (const { rule, score } of cards)
      fill(score, answer ? describeScore(answer.scores[rule], rule === "dynamic") : h("strong", {}, "…"));
  });
  const [scoresTitle, decoded] = [h("h2"), h("div.decoded")];
  const ledger = createLedger("Lengths under this rule");
  return {
    element: h(
      "div.lens.rules",
      {},
      h(
        "div",
        {},
        h("div.heading", {}, scoresTitle, survey.element),
        h(
          "div.cards",
          { role: "group", "aria-label": "Rule for the couplings" },
          cards.map(({ button }) => button),
        ),
        h("h2", {}, "This digit, decoded from the longest capsule of each iteration"),
        decoded,
      ),
      ledger.element,
    ),
    panels: [],
    load: (data) => Promise.all(["rule", "decoded"].map((name) => host.ask(data, `routing/${name}`))),
    show(data, [answer, pictures], { couplings }) {
      found = answer;
      const { names, passes, settled, config } = couplings;
      const { lengths } = found;
      survey.follow(data);
      scoresTitle.textContent = `Test accuracy at iteration ${config.iterations}`;
      for (const { rule, button } of cards) setPressed(button, rule === found.rule);
      const needed = limitFor(lengths, settled);
      const limit = needed < TINY ? needed : 1;
      const digits = Math.min(8, 3 - Math.ceil(Math.log10(limit)));
      const marks = found.rule !== "dynamic" && limit === 1 ? couplings.lengths : undefined;
      hasMarks = Boolean(marks);
      ledger.set(names, [
        { title: ["This digit's ‖v‖"], kind: "length", rows: lengths, limit, digits, marks },
      ]);
      const size = pictures.length / passes;
      figures = range(passes).map((r) => {
        const picture = digitCanvas(`Decoded at iteration ${r + 1}`);
        paintDigit(picture, pictures.subarray(r * size, (r + 1) * size), 1);
        const j = argmax(lengths[r]);
        const caption = `${names[j]}: ${lengths[r][j].toFixed(digits)}`;
        return h("figure", {}, picture, h("b", {}, r + 1), h("figcaption", {}, caption));
      });
      fill(decoded, figures);
    },
    move: ({ time }) => ledger.move(time),
    write({ time }) {
      const r = Math.round(time) - 1;
      ledger.write(r + 1, { chosen: argmax(found.lengths[r]) });
      for (const [index, figure] of figures.entries()) figure.setAttribute("aria-current", index === r);
    },
    lead: () =>
      "Swap the rule for the couplings, and compare what it does to the lengths with what it does to the accuracy.",
    notes: ({ time }) => [
      describeRange(...found.ranges[Math.round(time) - 1].map((c) => c.toPrecision(3))),
      h(
        "p.soft",
        {},
        "The weights were trained with dynamic routing; trained with another rule, they would adapt to it.",
      ),
      h("p.soft", {}, "A new mistake is a digit that dynamic routing reads rightly."),
      hasMarks && h("p.soft", {}, "Ticks mark dynamic's lengths."),
    ],
    hide: survey.stop,
  };
}
