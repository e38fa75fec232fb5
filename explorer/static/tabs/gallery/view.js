/** Gallery: the test set beside its reconstructions, a page at a time. */

import { isWordy, styleFor, wordsOf } from "../../lib/classes.js";
import { fill, h, icon, setPressed } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { createCard } from "./card.js";
import { createConfusion } from "./confusion.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Data, Host, Model, Scene, View} from "../../lib/types.js" */

const ORDERS = { index: "Test-set order", worst: "Worst reconstruction", unsure: "Least confident" };

/**
 * @param {Model} model
 * @returns {Child[]}
 */
function describeCards(model) {
  const click = `. Click a ${wordsOf(model).input} to make it the input.`;
  if (model.atOnce === 1) {
    const [added, lost] = [h("b.gain", {}, "added"), h("b.loss", {}, "lost")];
    return ["Input, reconstruction, and the difference: ink ", added, " or ", lost, click];
  }
  const [first, second] = [h("b.gain", {}, "first"), h("b.second", {}, "second")];
  return ["Input, what it was made of, and what the ", first, " and the ", second, " capsule draw", click];
}

/**
 * @param {Data} data
 * @returns {Child[]}
 */
function describeTotals({ model, input, view: { accuracy, imagesWrong, mse } }) {
  const wrong = whole(imagesWrong * input.count);
  const [score, error] = [h("strong", {}, percent(accuracy)), `Pixel MSE ${mse.toFixed(4)}`];
  if (model.atOnce === 1) return [score, ` right, ${wrong} wrong`, h("br"), error];
  const notWhole = [h("b", {}, percent(imagesWrong)), ` of ${whole(input.count)} pairs not wholly right`];
  return [score, ` of ${wordsOf(model).thing}s found`, h("br"), ...notWhole, h("br"), error];
}

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  let page = 1;
  const filter = (/** @type {Scene} */ changes) => host.change({ ...changes, page: 1 });
  const turnTo = (/** @type {number} */ wanted) => {
    page = Math.max(1, Math.min(data.view.pages, Math.round(wanted) || 1));
    host.change({ page });
  };

  const label = h("select", {
    "aria-label": "Class",
    onchange: () => filter({ label: label.value || null, predicted: null }),
  });
  const sort = h(
    "select",
    { "aria-label": "Sort by", onchange: () => filter({ sort: sort.value }) },
    Object.entries(ORDERS).map(([value, name]) => h("option", { value }, name)),
  );
  const mistakes = h(
    "button",
    { onclick: () => filter({ mistakes: !data.scene.mistakes, predicted: null }) },
    "Mistakes only",
  );
  const clear = h(
    "button",
    { onclick: () => filter({ label: null, predicted: null, mistakes: false }) },
    "Show all",
  );
  const matches = h("span.soft.matches", { role: "status" });
  const previous = h(
    "button",
    { "aria-label": "Previous page", onclick: () => turnTo(page - 1) },
    icon("back"),
  );
  const next = h("button", { "aria-label": "Next page", onclick: () => turnTo(page + 1) }, icon("forward"));
  const pageBox = h("input", {
    type: "number",
    min: 1,
    "aria-label": "Page",
    onchange: () => turnTo(pageBox.valueAsNumber),
  });
  const pages = h("span.soft");
  const cards = h("div.cards");
  const totals = h("p.totals");
  const confusion = createConfusion((chosen, predicted) =>
    filter({ label: chosen, predicted, mistakes: false }),
  );
  const bar = h("progress", { "aria-label": "Pass over the test set" });
  const share = h("p");
  const waiting = h("div.waiting", { hidden: true }, share, bar);
  const results = h(
    "div.columns",
    { hidden: true },
    h(
      "div",
      {},
      h("div.group.filters", {}, label, mistakes, sort, clear, matches, previous, pageBox, pages, next),
      cards,
    ),
    h("div", {}, totals, confusion.element),
  );
  const lead = h("p.lead");
  fill(element, lead, waiting, results);

  function showResults() {
    const { scene, view, model } = data;
    const { input: noun } = wordsOf(model);
    fill(
      label,
      h("option", { value: "" }, "All classes"),
      model.fullNames.map((name, value) => h("option", { value }, isWordy(model) ? name : `Class ${name}`)),
    );
    label.value = scene.label ?? "";
    sort.value = scene.sort;
    setPressed(mistakes, scene.mistakes);
    clear.hidden = scene.label === null && scene.predicted === null && !scene.mistakes;
    const readAs = scene.predicted === null ? "" : ` read as ${model.classNames[scene.predicted]}`;
    matches.textContent = `${whole(view.matches)} ${noun}${view.matches === 1 ? "" : "s"}${readAs}`;
    page = view.page;
    pageBox.value = page;
    pages.textContent = `of ${view.pages}`;
    previous.disabled = page === 1;
    next.disabled = page === view.pages;

    const focused = [...cards.children].indexOf(document.activeElement);
    const current = scene.drawing ? null : scene.index;
    const made = view.cards.map((card) =>
      createCard(card, model, card.index === current, () => host.change({ index: card.index })),
    );
    fill(cards, made.length > 0 ? made : h("p.soft", {}, `No test ${noun} matches.`));
    made[focused]?.focus();

    fill(totals, describeTotals(data));
    confusion.show(view.confusion, model, scene);
  }

  return {
    show(shown) {
      data = shown;
      const { progress } = data.view;
      styleFor(element, data.model);
      fill(lead, describeCards(data.model));
      waiting.hidden = progress === undefined;
      results.hidden = !waiting.hidden;
      if (waiting.hidden) return showResults();
      bar.value = progress;
      share.textContent = `Running this model over the ${whole(data.input.count)} test ${wordsOf(data.model).input}s, once: ${percent(progress, 0)}`;
    },
  };
}
