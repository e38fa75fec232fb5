/** Waiting for the pass over the test set. It starts when a lens that needs it is shown, and no sooner. */

import { wordsOf } from "../../lib/classes.js";
import { h } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";

/** @import {Data, Host} from "../../lib/types.js" */

const POLL_MS = 400;

/**
 * @param {Host} host
 * @param {(survey: any) => void} onChange  Told of each model's survey, and null while it is under way.
 */
export function createSurvey(host, onChange) {
  const bar = h("progress", { "aria-label": "Pass over the test set" });
  const words = h("span");
  const element = h("div.waiting", { hidden: true }, words, bar);
  /** The key of the model whose survey has been handed over. */
  let finished = "";
  /** @type {Data | null} */
  let wanted = null;

  /** @param {Data} data */
  async function poll(data) {
    if (data !== wanted) return;
    const answer = await host.ask(data, "routing/survey");
    if (data !== wanted) return;
    element.hidden = answer.progress === undefined;
    if (element.hidden) {
      finished = data.model.key;
      return onChange(answer);
    }
    bar.value = answer.progress;
    words.textContent = `Routing ${whole(data.view.surveyed)} test ${wordsOf(data.model).input}s by every rule, once: ${percent(answer.progress, 0)}`;
    setTimeout(() => poll(data).catch(host.notify), POLL_MS);
  }

  return {
    element,
    /** @param {Data} data */
    follow(data) {
      wanted = data;
      if (finished === data.model.key) return;
      finished = "";
      onChange(null);
      poll(data).catch(host.notify);
    },
    /** The measurement itself goes on. */
    stop() {
      wanted = null;
    },
  };
}
