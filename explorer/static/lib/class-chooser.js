/** Going to the next test example of a class: a button for each where they fit, or else a list. */

import { isWordy, MOST_LISTED } from "./classes.js";
import { fill, h, setPressed } from "./dom.js";

/** @import {Model} from "./types.js" */

/**
 * @param {string} verb  Such as "Next": with a class's name, it names that class's button.
 * @param {(index: number) => void} go
 */
export function createClassChooser(verb, go) {
  /** @type {(number | null)[]} */
  let nextOfClass = [];
  let listed = "";
  /** @type {(HTMLButtonElement | HTMLOptionElement)[]} */
  let choices = [];
  const goOn = () => go(nextOfClass[list.value]);
  const list = h("select", { "aria-label": `${verb} of class`, onchange: goOn });
  const again = h("button", { title: "The next of this class in the test set", onclick: goOn }, "Next");
  const element = h("div.segments.classes", {
    role: "group",
    "aria-label": `${verb} test example of a class`,
  });

  /** @param {Model} model */
  function build(model) {
    const names = model.fullNames;
    if (isWordy(model) || names.length > MOST_LISTED) {
      choices = names.map((name, value) => h("option", { value }, name));
      fill(list, h("option", { value: "", hidden: true }, "Class…"), choices);
      return fill(element, list, again);
    }
    choices = names.map((name, label) => {
      const attributes = {
        "aria-label": `${verb} ${name}`,
        title: `A typical ${name}; press again for the next`,
      };
      return h("button", { ...attributes, onclick: () => go(nextOfClass[label]) }, name);
    });
    fill(element, choices);
  }

  return {
    element,
    /**
     * @param {Model} model
     * @param {(number | null)[]} next  For each class; null where the test set has none.
     * @param {number | null} current
     */
    show(model, next, current) {
      // Rebuilding an unchanged list would close it, or take the keyboard's focus away.
      if (listed !== JSON.stringify(model.fullNames)) build(model);
      listed = JSON.stringify(model.fullNames);
      nextOfClass = next;
      for (const [label, choice] of choices.entries()) {
        choice.disabled = next[label] === null;
        if (choice instanceof HTMLButtonElement) setPressed(choice, label === current);
      }
      list.value = current ?? "";
      again.disabled = current === null || next[current] === null;
    },
  };
}
