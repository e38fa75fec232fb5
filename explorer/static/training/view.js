/** Training: start a run, and watch it or any earlier one. The run folder is the only truth, so this polls. */

import { fill, h } from "../lib/dom.js";
import { latestOnly } from "../lib/latest.js";
import { createCharts } from "./charts.js";
import { createForm } from "./form.js";
import { createRunList } from "./run-list.js";
import { createSnapshots } from "./snapshots.js";
import { createStatus, isLive } from "./status.js";

/** @import {Data, Host, View} from "../lib/types.js" */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} name
 * @property {"running" | "stopping" | "stopped" | "finished" | "failed" | "unreadable" | "shipped"} state
 * @property {string} [message]
 * @property {boolean} hasModel
 * @property {number} version  Changes whenever its history does.
 * @property {number} totalSteps
 * @property {number} stepsPerEpoch
 * @property {Record<string, number>} settings
 *
 * @typedef {object} History
 * @property {Record<string, object[]>} curves
 * @property {{step: number, png: string, inputs_png?: string}[]} snapshots
 * @property {Record<string, number>} last  The last line of metrics.
 * @property {Record<string, number> | null} lastScored  The last with a score on all held-out digits.
 * @property {number | null} imagesPerSecond
 */

const LIVE_POLL_MS = 700;
const IDLE_POLL_MS = 2500;
const OVERLAID_BY_DEFAULT = 2;
// Runs do not depend on the model in the bar, whose weights may be replaced at any moment.
const ANY_MODEL = { model: null, weights: null };

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  /** @type {string | null} */
  let chosen = null;
  /** @type {Map<string, boolean>} Overlays that the user has switched on or off. */
  const overlays = new Map();
  /** @type {Map<string, {version: number, history: History}>} */
  const histories = new Map();
  let timer = 0;
  let visible = false;
  let failure = false;
  let knownModels = "";

  /**
   * @param {string} action
   * @param {object} body
   */
  async function act(action, body) {
    host.notify(null);
    try {
      const { id } = await host.act(`training/${action}`, body);
      choose(id ?? body.id);
    } catch (error) {
      host.notify(error);
    }
  }

  /** @param {string} id */
  function choose(id) {
    chosen = id;
    host.remember({ run: id });
    poll();
  }

  const form = createForm((settings) => act("start", settings));
  const list = createRunList(choose, (id, on) => {
    overlays.set(id, on);
    poll();
  });
  const status = createStatus({
    stop: (id) => act("stop", { id }),
    resume: (id) => act("resume", { id }),
    explore: (id) => host.change({ model: id, tab: "pose" }),
  });
  const charts = createCharts(element, host.notify);
  const snapshots = createSnapshots();
  fill(
    element,
    h(
      "p.lead",
      {},
      "Press Start, and watch a network learn from nothing. The other tabs stay live while it trains.",
    ),
    h(
      "div.columns",
      {},
      h("div.side", {}, form.element, list.element),
      h("div.watch", {}, status.element, charts.element, snapshots.element),
    ),
  );

  /**
   * @param {Run} run
   * @returns {Promise<History>}
   */
  async function historyOf({ id, version }) {
    if (histories.get(id)?.version !== version) {
      histories.set(id, {
        version,
        history: await host.ask(data, "training/history", { of: id, ...ANY_MODEL }),
      });
    }
    return histories.get(id).history;
  }

  async function update() {
    /** @type {{runs: Run[]}} */
    const { runs } = await host.ask(data, "training/runs", ANY_MODEL);
    const run = runs.find(({ id }) => id === chosen) ?? runs.find(isLive) ?? runs[0];
    const earlier = runs.slice(runs.indexOf(run) + 1).filter(({ state }) => state !== "shipped");
    const usual = earlier.slice(0, OVERLAID_BY_DEFAULT);
    const drawn = [
      run,
      ...runs.filter((other) => other !== run && (overlays.get(other.id) ?? usual.includes(other))),
    ];
    const [history, ...others] = await Promise.all(drawn.map(historyOf));
    if (failure) host.notify(null);
    failure = false;
    status.show(run, history);
    list.show(runs, drawn);
    snapshots.show(run.id, history.snapshots);
    charts.show(drawn, [history, ...others]);
    const models = String(runs.filter((one) => one.hasModel).map((one) => [one.id, isLive(one)]));
    if (knownModels && models !== knownModels) host.change({}); // so that the bar lists them as they now are
    knownModels = models;
    schedule(runs.some(isLive) ? LIVE_POLL_MS : IDLE_POLL_MS);
  }

  /** @param {number} delay */
  function schedule(delay) {
    clearTimeout(timer);
    if (visible) timer = setTimeout(poll, delay);
  }

  const poll = latestOnly(update, (error) => {
    failure = true;
    host.notify(error);
    schedule(IDLE_POLL_MS);
  });

  return {
    show(shown) {
      data = shown;
      chosen = data.scene.run;
      visible = true;
      form.show(data.view.presets);
      poll();
    },
    hide() {
      visible = false;
      clearTimeout(timer);
    },
  };
}
