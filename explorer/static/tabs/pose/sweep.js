/** Swinging sliders to and fro, one after another, without changing what the user has set. */

import { prefersStillness } from "../../lib/dom.js";

/** @typedef {(phase: number) => void} Swing  Shows one moment of a slider's swing, from 0 to 1. */

const SWING_MS = 2400;

/**
 * @param {number} phase
 * @returns {number} From the middle to 1, to −1 and back; in jumps for those who want no motion.
 */
export function swingAt(phase) {
  const position = Math.sin(2 * Math.PI * phase);
  return prefersStillness() ? Math.round(position) : position;
}

/**
 * @param {(playing: boolean) => void} onChange
 */
export function createSweep(onChange) {
  let frame = 0;
  /** @type {string | null} */
  let playing = null;

  function stop() {
    if (playing === null) return;
    cancelAnimationFrame(frame);
    playing = null;
    onChange(false);
  }

  /**
   * @param {string} name  Asking again for the one that is playing stops it.
   * @param {Swing[]} swings
   */
  function toggle(name, swings) {
    if (playing === name) return stop();
    cancelAnimationFrame(frame);
    playing = name;
    onChange(true);
    const started = performance.now();
    const advance = () => {
      const done = (performance.now() - started) / SWING_MS;
      swings[Math.floor(done) % swings.length](done % 1);
      frame = requestAnimationFrame(advance);
    };
    advance();
  }

  return { toggle, stop, isPlaying: () => playing !== null };
}
