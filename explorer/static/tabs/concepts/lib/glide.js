/** Moving a list of numbers smoothly to new values. */

import { prefersStillness } from "../../../lib/dom.js";

const GLIDE_MS = 600;

/** @param {(values: number[]) => void} show */
export function createGlide(show) {
  let frame = 0;
  const stop = () => cancelAnimationFrame(frame);
  return {
    stop,
    /**
     * @param {number[]} from
     * @param {number[]} to
     */
    start(from, to) {
      stop();
      const started = performance.now();
      const advance = () => {
        const done = (performance.now() - started) / GLIDE_MS;
        if (done >= 1 || prefersStillness()) return show(to);
        show(from.map((value, index) => value + (to[index] - value) * done ** 2 * (3 - 2 * done)));
        frame = requestAnimationFrame(advance);
      };
      advance();
    },
  };
}
