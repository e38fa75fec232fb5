// @ts-check
/** Waiting for answers: a long measurement's, and those to a view's own questions. */

import { keepTrying, unlessAborted } from "./retry.js";

/** @import {Data, Host, Scene} from "./types.js" */

/** @typedef {(share: any) => unknown} OnProgress  Given a share from 0 to 1, or null for a place in a queue. */
/** @typedef {(data: Data, path: string, extra?: Scene, onProgress?: OnProgress) => Promise<any>} Ask */

const FIRST_POLL_MS = 200;
const SLOWEST_POLL_MS = 800; // a whole class may be waiting

/**
 * @param {number} polls  How many have been made.
 * @returns {number} Milliseconds until the next.
 */
export function pollDelay(polls) {
  return Math.min(FIRST_POLL_MS * 1.25 ** polls, SLOWEST_POLL_MS) * (1 + Math.random() / 4);
}

/**
 * Ask until the answer is no longer `{progress}`.
 * @param {() => Promise<any>} ask
 * @param {OnProgress} [onProgress]  Awaited; if it throws, the asking ends.
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function whenReady(ask, onProgress, signal = new AbortController().signal) {
  for (let polls = 0; ; polls++) {
    const answer = await unlessAborted(ask(), signal);
    if (answer?.progress === undefined) return answer;
    await onProgress?.(answer.progress);
    await unlessAborted(new Promise((resolve) => setTimeout(resolve, pollDelay(polls))), signal);
  }
}

/**
 * A view's own question, kept answered. Calls made while one is under way become one more. A request that
 * hangs is abandoned, one that fails is made again, and its error is shown until it succeeds.
 * @param {Pick<Host, "ask" | "notify">} host
 * @param {(ask: Ask) => Promise<void>} task  Reads the view's current state, asks, and draws. Its `ask` waits
 *   for a measurement, and throws once this run is abandoned, so that a late answer is never drawn.
 * @param {Element[]} [dependents]  What shows the answer: marked `data-stale` until the last call has its own.
 * @returns {(() => void) & {stop: () => void}} Call it after each change, and `stop` when the view is hidden.
 */
export function keepAsking(host, task, dependents = []) {
  let hasFailed = false;
  const { run, stop, isOvertaken } = keepTrying(attempt, (problem) => {
    report(problem);
    markStale(Boolean(problem));
  });

  /** @param {AbortSignal} signal */
  function attempt(signal) {
    return task((data, path, extra, onProgress) => {
      /** @type {OnProgress} */
      const goOn = (share) => (isOvertaken() ? Promise.reject(new Error("Overtaken")) : onProgress?.(share));
      return whenReady(() => host.ask(data, path, extra, signal), goOn, signal);
    });
  }

  /** @param {unknown} problem */
  function report(problem) {
    if (problem || hasFailed) host.notify(problem, task);
    hasFailed = Boolean(problem);
  }

  /** @param {boolean} isStale */
  function markStale(isStale) {
    for (const element of dependents) element.toggleAttribute("data-stale", isStale);
  }

  function update() {
    markStale(true);
    run();
  }

  update.stop = () => {
    stop();
    report(null);
    markStale(false);
  };
  return update;
}
