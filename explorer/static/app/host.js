// @ts-check
/** All that a view or a tool can reach. lib/types.js has the contract. */

import { isTemporary } from "../lib/retry.js";
import { get, post } from "../lib/server.js";
import { hideTooltip } from "../lib/tooltip.js";
import { keepAddress } from "./address.js";
import { createLoader } from "./loader.js";

/** @import {Host} from "../lib/types.js" */
/** @import {Links} from "./links.js" */
/** @import {Panels} from "./panels.js" */
/** @import {Store} from "./store.js" */

const NO_ANSWER = {}; // the cause of a failure that nobody retries: the next answer ends it

/**
 * @param {Store} store
 * @param {Links} links
 * @param {Panels} panels
 * @param {string[]} views  The parameters whose change is an entry in the history.
 * @returns {Host}
 */
export function createHost(store, links, panels, views) {
  const asked = () => store.state().asked;
  const loader = createLoader(store, links, (tab) => panels.viewOf(tab, host), notify);

  /** @type {Host["notify"]} */
  function notify(problem, cause) {
    // Our own errors are sentences for the user; a subclass such as TypeError is a fault of the page.
    if (problem instanceof Error && problem.constructor !== Error) reportError(problem);
    const text = problem instanceof Error ? problem.message : problem && String(problem);
    store.notify(text ? String(text) : null, cause ?? (isTemporary(problem) ? NO_ANSWER : undefined));
    if (!problem) store.notify(null, NO_ANSWER);
  }

  /**
   * @template T
   * @param {T} answer
   * @returns {T}
   */
  function answered(answer) {
    store.notify(null, NO_ANSWER);
    return answer;
  }

  function leaveView() {
    loader.halt();
    hideTooltip();
  }

  /** @type {Host["goTo"]} */
  function goTo(link) {
    const scene = links.sceneOf(link);
    leaveView();
    store.replace(scene);
    return loader.refresh(true);
  }

  /** @type {Host} */
  const host = {
    change(changes) {
      const isNewTab = "tab" in changes && changes.tab !== asked().tab;
      if (isNewTab) leaveView();
      if (Object.keys(changes).length > 0) store.change(changes);
      loader.refresh(isNewTab || "model" in changes);
    },
    remember: store.remember,
    goTo,
    pause() {
      loader.halt();
      loader.refresh();
    },
    scene: () => ({ ...asked() }),
    query: () => links.queryOf(asked()),
    state: store.state,
    onState: store.subscribe,
    onScene(listener) {
      let heard = String(host.query());
      store.subscribe(() => {
        const before = heard;
        heard = String(host.query());
        if (heard !== before) listener(host.scene());
      });
    },
    keepInAddress: keepAddress(store, links, views, goTo),
    viewElement: () => panels.rootOf(asked().tab),
    claimInput: store.claimInput,
    ask: (data, path, extra, signal) =>
      get(path, links.queryOf({ ...data.scene, weights: data.model.weights, ...extra }), signal).then(
        answered,
      ),
    decoderWeights: ({ id, weights }) => get("decoder", new URLSearchParams({ model: id, weights })),
    act: (path, body) => post(path, body).then(answered),
    notify,
  };
  return host;
}
