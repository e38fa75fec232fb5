/** The list of runs: a name shows that run, and a tick lays its curves over the one shown. */

import { fill, h } from "../../lib/dom.js";
import { runColour } from "./charts.js";
import { SETTINGS } from "./form.js";

/** @import {Run} from "./view.js" */

/**
 * @param {(id: string) => void} choose
 * @param {(id: string, on: boolean) => void} overlay
 * @param {(file: File) => void} add
 * @returns {{element: HTMLElement, show: (runs: Run[], drawn: Run[], mayManage: boolean) => void}}
 */
export function createRunList(choose, overlay, add) {
  const rows = h("ul");
  const picker = h("input", { type: "file", hidden: true, "aria-label": "Checkpoint file", onchange: pick });
  const open = h("button", { hidden: true, onclick: () => picker.click() }, "Open a checkpoint…");
  let listed = "";

  function pick() {
    if (picker.files.length > 0) add(picker.files[0]);
    picker.value = ""; // so that the same file can be chosen again
  }

  /**
   * @param {Run} run
   * @param {number} position  Among the runs that are drawn, or −1.
   * @returns {HTMLElement}
   */
  function row({ id, name, state, settings = {} }, position) {
    const tick = h("input", {
      type: "checkbox",
      "aria-label": `Overlay ${name}`,
      checked: position >= 0,
      disabled: position === 0 || state === "added",
      onchange: () => overlay(id, tick.checked),
    });
    const title = Object.entries(settings).map(([setting, value]) => `${SETTINGS[setting]}: ${value}`);
    const swatch = h("span.swatch");
    if (position >= 0) swatch.style.background = runColour(rows, position);
    const attributes = {
      "aria-current": String(position === 0),
      title: title.join("\n"),
      onclick: () => choose(id),
    };
    return h(
      "li",
      {},
      tick,
      h("button", attributes, swatch, h("span.name", {}, name), h("span.soft", {}, state)),
    );
  }

  return {
    element: h(
      "div.runs",
      {},
      h("h2", {}, "Runs ", h("span.soft", {}, "(tick to overlay)")),
      rows,
      open,
      picker,
    ),
    show(runs, drawn, mayManage) {
      open.hidden = !mayManage;
      const summary = JSON.stringify(runs.map((run) => [run.id, run.state, drawn.indexOf(run)]));
      if (summary === listed) return;
      listed = summary;
      const controls = () => [...rows.querySelectorAll("input, button")];
      const focused = controls().indexOf(document.activeElement);
      fill(
        rows,
        runs.map((run) => row(run, drawn.indexOf(run))),
      );
      controls()[focused]?.focus();
    },
  };
}
