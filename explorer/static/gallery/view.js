/** Gallery: the test set beside its reconstructions, a page at a time. */

import { fill, h, icon, setPressed } from "../lib/dom.js";
import { percent, whole } from "../lib/format.js";
import { createCard } from "./card.js";
import { createConfusion } from "./confusion.js";

/** @import {Data, Host, Scene, View} from "../lib/types.js" */

const ORDERS = { index: "Test-set order", worst: "Worst reconstruction", unsure: "Least confident" };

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
  const lead = h(
    "p.lead",
    {},
    "Input, reconstruction, and the difference: ink ",
    h("b.gain", {}, "added"),
    " or ",
    h("b.loss", {}, "lost"),
    ". Click a digit to make it the input.",
  );
  fill(element, lead, waiting, results);

  function showResults() {
    const { scene, view, model } = data;
    const names = model.classNames;
    fill(
      label,
      h("option", { value: "" }, "All classes"),
      names.map((name, value) => h("option", { value }, `Class ${name}`)),
    );
    label.value = scene.label ?? "";
    sort.value = scene.sort;
    setPressed(mistakes, scene.mistakes);
    clear.hidden = scene.label === null && scene.predicted === null && !scene.mistakes;
    const readAs = scene.predicted === null ? "" : ` read as ${names[scene.predicted]}`;
    matches.textContent = `${whole(view.matches)} digit${view.matches === 1 ? "" : "s"}${readAs}`;
    page = view.page;
    pageBox.value = page;
    pages.textContent = `of ${view.pages}`;
    previous.disabled = page === 1;
    next.disabled = page === view.pages;

    const focused = [...cards.children].indexOf(document.activeElement);
    const current = scene.drawing ? null : scene.index;
    const made = view.cards.map((card) =>
      createCard(card, names, card.index === current, () => host.change({ index: card.index })),
    );
    fill(cards, made.length > 0 ? made : h("p.soft", {}, "No test digit matches."));
    made[focused]?.focus();

    const wrong = Math.round((1 - view.accuracy) * data.input.count);
    fill(
      totals,
      h("strong", {}, percent(view.accuracy)),
      ` right, ${whole(wrong)} wrong`,
      h("br"),
      `Pixel MSE ${view.mse.toFixed(4)}`,
    );
    confusion.show(view.confusion, names, scene);
  }

  return {
    show(shown) {
      data = shown;
      const { progress } = data.view;
      waiting.hidden = progress === undefined;
      results.hidden = !waiting.hidden;
      if (waiting.hidden) return showResults();
      bar.value = progress;
      share.textContent = `Running this model over the ${whole(data.input.count)} test digits, once: ${percent(progress, 0)}`;
    },
  };
}
