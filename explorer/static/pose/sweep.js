/** Swinging dimensions to and fro, one after another, without changing what the user has set. */

import { prefersStillness } from "../lib/dom.js";

const SWING_MS = 2400;

/**
 * @param {object} pose
 * @param {() => number} pose.reach
 * @param {(dimension: number | null, offset: number) => void} pose.show  Null when the sweep is over.
 * @param {(playing: boolean) => void} pose.onChange
 * @returns {{toggle: (dimensions: number[]) => void, stop: () => void}}
 */
export function createSweep({ reach, show, onChange }) {
  let frame = 0;
  /** @type {number[]} */
  let playing = [];
  onChange(false);

  function stop() {
    if (playing.length === 0) return;
    cancelAnimationFrame(frame);
    playing = [];
    show(null, 0);
    onChange(false);
  }

  /** @param {number[]} dimensions */
  function toggle(dimensions) {
    const onlyStop = playing.length > 0 && (dimensions.length > 1 || String(dimensions) === String(playing));
    stop();
    if (onlyStop) return;
    playing = dimensions;
    onChange(true);
    const started = performance.now();
    const advance = () => {
      const swings = (performance.now() - started) / SWING_MS;
      const position = Math.sin(2 * Math.PI * swings);
      show(
        dimensions[Math.floor(swings) % dimensions.length],
        reach() * (prefersStillness() ? Math.round(position) : position),
      );
      frame = requestAnimationFrame(advance);
    };
    advance();
  }

  return { toggle, stop };
}
