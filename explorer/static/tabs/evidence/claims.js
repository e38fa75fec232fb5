/** Claims and their verdicts: all on a scoreboard, or one on a card. */

import { h } from "../../lib/dom.js";

/**
 * @typedef {object} Claim  While our results are hidden, it has only its first four properties.
 * @property {string} name
 * @property {string} title
 * @property {string} experiment
 * @property {string | null} paper
 * @property {keyof VERDICTS} [verdict]
 * @property {string} [ours]
 * @property {string} [budget]
 * @property {string} [sentence]
 * @property {boolean} [yours]  Whether the results are the user's own.
 * @property {string} [problem]  Why there are no results.
 */

const VERDICTS = { held: "Held", failed: "Did not hold", unclear: "No clear difference", mixed: "Mixed" };

/**
 * @param {Claim[]} claims
 * @param {(experiment: string) => void} onOpen
 * @returns {HTMLElement}
 */
export function scoreboard(claims, onOpen) {
  const row = (/** @type {Claim} */ claim) =>
    h(
      "tr",
      { "data-claim": claim.name, onclick: () => onOpen(claim.experiment) },
      h(
        "th",
        { scope: "row" },
        h("button", {}, claim.title),
        h(claim.problem ? "small.warn" : "small", {}, claim.problem ?? claim.sentence),
      ),
      h("td", { "data-title": "Paper" }, paperFigure(claim)),
      h("td", { "data-title": "Ours" }, ourFigure(claim)),
      h("td", {}, badge(claim)),
    );
  const headings = ["Claim", "Paper", "Ours, and its budget", "Verdict"];
  return h(
    "table.board",
    { "aria-label": "Scoreboard" },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((title) => h("th", { scope: "col" }, title)),
      ),
    ),
    h("tbody", {}, claims.map(row)),
  );
}

/**
 * @param {Claim} claim
 * @returns {HTMLElement}
 */
export function claimCard(claim) {
  return h(
    "article",
    { "data-claim": claim.name },
    h("h2", {}, claim.title),
    claim.verdict && h("p", {}, badge(claim), " ", claim.sentence),
    h(
      "dl",
      {},
      h("dt", {}, "Paper"),
      h("dd", {}, paperFigure(claim)),
      h("dt", {}, claim.yours ? "Yours" : "Ours"),
      h("dd", {}, ourFigure({ ...claim, yours: false })),
    ),
  );
}

/** @param {Claim} claim */
function paperFigure({ paper }) {
  return paper ?? h("span.soft", {}, "Gives no figure");
}

/** @param {Claim} claim */
function ourFigure({ ours, budget, yours, problem }) {
  if (!ours) return problem ? "–" : "?";
  return [h("strong", {}, ours), " ", h("small", {}, yours && h("span.yours", {}, "Yours: "), budget)];
}

/** @param {Claim} claim */
function badge({ verdict, problem }) {
  return h("span.badge", { "data-verdict": verdict }, VERDICTS[verdict] ?? (problem ? "No results" : "?"));
}
