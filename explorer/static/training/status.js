/** How far the run on show has come, and what can be done with it. */

import { fill, h } from "../lib/dom.js";
import { duration, percent, whole } from "../lib/format.js";

/** @import {History, Run} from "./view.js" */

const STATES = {
  running: "is training",
  stopping: "is saving and stopping",
  stopped: "is stopped",
  finished: "has finished",
  failed: "crashed",
  unreadable: "cannot be read",
  shipped: "was trained like this",
};

/**
 * @param {Run} run
 * @returns {boolean}
 */
export function isLive({ state }) {
  return state === "running" || state === "stopping";
}

/**
 * @param {Run} run
 * @param {History} history
 * @returns {[string, string][]} Each figure with its caption.
 */
function figures(run, { last, lastScored, imagesPerSecond, curves }) {
  if (last.step === undefined) return [];
  const probe = curves.accuracy.find(({ name }) => name === "held-out probe").y.at(-1);
  const split = lastScored?.test_accuracy === undefined ? "validation" : "test";
  const imagesLeft = last.step && ((run.totalSteps - last.step) * last.images) / last.step;
  const timeLeft = imagesPerSecond ? duration(imagesLeft / imagesPerSecond) : "–";
  return [
    lastScored
      ? [percent(lastScored[`${split}_accuracy`]), `${split} accuracy`]
      : [percent(probe, 1), "on the probe"],
    [whole(last.step), `of ${whole(run.totalSteps)} steps`],
    [(last.step / run.stepsPerEpoch).toFixed(1), "epochs"],
    [imagesPerSecond ? whole(imagesPerSecond) : "–", "images/s"],
    isLive(run) ? [timeLeft, "left"] : [duration(last.seconds), "of training"],
  ];
}

/**
 * @param {Record<"stop" | "resume" | "explore", (id: string) => void>} actions
 * @returns {{element: HTMLElement, show: (run: Run, history: History) => void}}
 */
export function createStatus(actions) {
  let id = "";
  const title = h("h2", { role: "status" });
  const stop = h("button", { hidden: true, onclick: () => actions.stop(id) }, "Stop");
  const resume = h("button.primary", { hidden: true, onclick: () => actions.resume(id) }, "Resume");
  const explore = h("button", { disabled: true, onclick: () => actions.explore(id) }, "Explore this model");
  const progress = h("progress", { value: 0, "aria-label": "Training progress" });
  const numbers = h("div.figures");
  const problem = h("p.warn", { role: "status" });
  return {
    element: h(
      "div.status",
      {},
      h("div.group", {}, title, progress, stop, resume, explore),
      numbers,
      problem,
    ),
    show(run, history) {
      id = run.id;
      const isLoading = run.state === "running" && history.last.step === undefined;
      const text = `${run.name} ${isLoading ? "is starting" : STATES[run.state]}`;
      if (title.textContent !== text) title.textContent = text;
      if (problem.textContent !== (run.message ?? "")) problem.textContent = run.message ?? "";
      stop.hidden = !isLive(run);
      stop.disabled = run.state === "stopping";
      resume.hidden = run.state !== "stopped" && run.state !== "failed";
      explore.disabled = !run.hasModel;
      progress.value = history.last.step / run.totalSteps || 0;
      fill(
        numbers,
        figures(run, history).map(([value, caption]) => h("p", {}, h("strong", {}, value), " ", caption)),
      );
    },
  };
}
