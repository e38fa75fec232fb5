/** The one clock of the Routing tab: play, pause, step and scrub. */

import { fill, h, icon, prefersStillness, range } from "../lib/dom.js";
import { clamp } from "../lib/format.js";

const PASS_MS = 1100;
const STEP_MS = 500;
const MOVING_SHARE = 0.75; // of a pass's time; for the rest, playback stays on the whole iteration

/**
 * @param {object} listeners
 * @param {(time: number) => void} listeners.onTick  The time runs from 1, and is whole at each pass.
 * @param {(time: number) => void} listeners.onRest  The user left it here.
 */
export function createClock({ onTick, onRest }) {
  let time = 1;
  let passes = 0;
  let target = 1;
  let frame = 0;
  let playing = false;
  let untouched = true;

  const play = h("button.primary.play", { onclick: toggle });
  const back = h("button", { "aria-label": "Step back", onclick: () => step(-1) }, icon("back"));
  const forward = h("button", { "aria-label": "Step forward", onclick: () => step(1) }, icon("forward"));
  const counter = h("strong", { role: "timer", "aria-label": "Iteration shown" });
  const ticks = h("div.ticks", { "aria-hidden": "true" });
  const scrubber = h("input", {
    type: "range",
    min: 1,
    step: 0.01,
    "aria-label": "Routing iteration",
    oninput: () => rest(scrubber.valueAsNumber),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      step(direction);
    },
  });
  showPlaying(false);

  /** @param {boolean} now */
  function showPlaying(now) {
    playing = now;
    play.setAttribute("aria-label", playing ? "Pause" : "Play");
    fill(play, icon(playing ? "pause" : "play"));
  }

  /** @param {number} now */
  function show(now) {
    time = now;
    scrubber.value = time;
    counter.textContent = Math.round(time);
    onTick(time);
  }

  /** @param {number} at */
  function rest(at) {
    cancelAnimationFrame(frame);
    [frame, target, untouched] = [0, at, false];
    showPlaying(false);
    show(at);
    onRest(at);
  }

  /**
   * @param {number} to
   * @param {number} milliseconds
   * @param {() => void} then
   */
  function glide(to, milliseconds, then) {
    cancelAnimationFrame(frame);
    target = to;
    const [from, started] = [time, performance.now()];
    const advance = () => {
      const elapsed = (performance.now() - started) / milliseconds;
      const moved = prefersStillness() ? 1 : Math.min(1, elapsed / MOVING_SHARE);
      const now = moved === 1 ? to : from + (to - from) * moved ** 2 * (3 - 2 * moved);
      if (now !== time) show(now);
      if (elapsed < 1) frame = requestAnimationFrame(advance);
      else then();
    };
    frame = requestAnimationFrame(advance);
  }

  function playOn() {
    if (time >= passes) rest(passes);
    else glide(Math.floor(time) + 1, PASS_MS, playOn);
  }

  function toggle() {
    if (playing) return rest(time);
    showPlaying(true);
    // The tab opens on the finished picture; the first Play tells the story from its start.
    if (!untouched && time < passes) return playOn();
    untouched = false;
    show(1);
    glide(1, PASS_MS, playOn);
  }

  /** @param {number} direction */
  function step(direction) {
    const from = playing ? time : target; // quick clicks add up
    const to = clamp(direction > 0 ? Math.floor(from) + 1 : Math.ceil(from) - 1, 1, passes);
    showPlaying(false);
    glide(to, STEP_MS, () => rest(to));
  }

  return {
    element: h(
      "div.clock",
      {},
      play,
      back,
      forward,
      h("div.counter", {}, "Iteration", counter),
      h("div.scrubber", {}, scrubber, ticks),
    ),
    pause: () => frame && rest(playing ? time : target),
    /**
     * @param {number} count  Of passes.
     * @param {number} trainedWith
     * @param {number | null} linked  The scene's iteration.
     */
    set(count, trainedWith, linked) {
      passes = count;
      scrubber.max = count;
      const tick = (/** @type {number} */ pass) =>
        pass === trainedWith
          ? h("span.trained", {}, h("span", {}, `trained with ${pass}`))
          : h("span", {}, pass);
      fill(
        ticks,
        range(count).map((index) => tick(index + 1)),
      );
      if (!frame) [time, target, untouched] = [linked ?? trainedWith, linked ?? trainedWith, linked === null];
      show(time);
    },
  };
}
