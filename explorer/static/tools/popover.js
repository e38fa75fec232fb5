/** A tool's button, and the panel that it opens. */

import { fill, h } from "../lib/dom.js";

/** @import {Child} from "../lib/dom.js" */

/**
 * Escape closes the panel, and so does a press anywhere else.
 * @param {HTMLElement} element  The tool's own.
 * @param {string} name  On the button.
 * @param {(Child | Child[])[]} contents
 * @param {() => void} [onOpen]
 * @returns {{button: HTMLButtonElement, panel: HTMLElement, close: () => void}}
 */
export function createPopover(element, name, contents, onOpen) {
  const button = h("button", { "aria-expanded": "false", onclick: () => setOpen(panel.hidden) }, name);
  const panel = h("div.popover.floating", { hidden: true, role: "group", "aria-label": name }, ...contents);
  fill(element, button, panel);

  /** @param {boolean} open */
  function setOpen(open) {
    panel.hidden = !open;
    button.setAttribute("aria-expanded", String(open));
    if (open) onOpen?.();
  }

  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || panel.hidden) return;
    setOpen(false);
    button.focus();
  });
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => element.contains(target) || setOpen(false));
  }
  return { button, panel, close: () => setOpen(false) };
}
