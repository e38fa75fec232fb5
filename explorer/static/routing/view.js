/** Routing: several pictures of the couplings, on one clock and with one focus. */

import { fill, h, setPressed } from "../lib/dom.js";
import { digitCanvas, paintDigit } from "../lib/pixels.js";
import { onThemeChange, palette } from "../lib/theme.js";
import { hideTooltip, showTooltip } from "../lib/tooltip.js";
import { createClock } from "./clock.js";
import { Couplings } from "./couplings.js";
import { describeFocus, describeScales } from "./describe.js";
import { createFlow } from "./flow.js";
import { createHeatmap } from "./heatmap.js";
import { createMaps } from "./maps.js";

/** @import {Palette} from "../lib/theme.js" */
/** @import {Host, View} from "../lib/types.js" */

/**
 * @typedef {object} Focus  What is being pointed at.
 * @property {number} [i]  A primary capsule.
 * @property {number} [j]  A digit capsule.
 * @property {number} [place]  A cell of the grid of primary capsules.
 *
 * @typedef {object} Frame  All that one moment's drawing needs.
 * @property {Couplings} couplings
 * @property {number} time
 * @property {Focus | null} focus
 * @property {Palette} colours
 * @property {HTMLCanvasElement} picture  The input.
 *
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {(frame: Frame) => void} draw
 * @property {(event: MouseEvent, frame: Frame) => Focus | null} focusAt
 * @property {(frame: Frame) => Focus[]} stops  What the arrow keys go through.
 */

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  const picture = digitCanvas("Input digit");
  /** @type {Frame} */
  const frame = { couplings: null, time: 1, focus: null, colours: palette(element), picture };
  let pointer = { clientX: 0, clientY: 0 };
  let showsHeatmap = false;
  let describedPass = 0;

  const [flow, maps, heatmap] = [createFlow, createMaps, createHeatmap].map((create) => create(draw));
  const lead = h("p.lead");
  const patch = h("div.patch", { hidden: true, role: "img", "aria-label": "The capsule's patch" });
  const scales = h("div.scales");
  const clock = createClock({
    onTick(time) {
      frame.time = time;
      draw();
    },
    onRest: (time) => host.remember({ iteration: Number(time.toFixed(2)) }),
  });
  const heatmapButton = h("button", { onclick: toggleHeatmap }, "All couplings");
  const panels = h("div.panels", {}, flow.element, maps.element, heatmap.element);
  fill(
    element,
    lead,
    h("div.toolbar", {}, clock.element, heatmapButton),
    h("div.columns", {}, h("div", {}, h("div.input", {}, picture, patch), scales), panels),
  );

  function draw() {
    if (!frame.couplings) return;
    for (const panel of showsHeatmap ? [heatmap] : [flow, maps]) panel.draw(frame);
    if (describedPass === Math.round(frame.time)) return;
    describedPass = Math.round(frame.time);
    fill(scales, describeScales(frame, showsHeatmap));
    if (frame.focus) showTooltip(pointer, describeFocus(frame));
  }

  /** @param {Focus | null} focus */
  function setFocus(focus) {
    if (!frame.couplings) return;
    frame.focus = focus;
    const capsule = focus?.i ?? focus?.place;
    patch.hidden = capsule === undefined;
    if (!patch.hidden) {
      const { x, y } = frame.couplings.place(capsule);
      const { patch: side, image_size: size } = frame.couplings.config;
      const [left, top, width] = [x, y, side].map((pixels) => `${(100 * pixels) / size}%`);
      Object.assign(patch.style, { left, top, width });
    }
    if (focus) showTooltip(pointer, describeFocus(frame));
    else hideTooltip();
    draw();
  }

  /** @param {Panel} panel */
  function listenTo(panel) {
    const canvas = panel.element;
    let stop = -1;
    canvas.tabIndex = 0;
    const point = (/** @type {PointerEvent} */ event) => {
      pointer = event;
      setFocus(frame.couplings && panel.focusAt(event, frame));
    };
    canvas.addEventListener("pointermove", point);
    canvas.addEventListener("pointerdown", point);
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && setFocus(null));
    canvas.addEventListener("blur", () => setFocus(null));
    canvas.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      const stops = panel.stops(frame);
      stop = (stop + direction + stops.length) % stops.length;
      const box = scales.getBoundingClientRect();
      pointer = { clientX: box.left, clientY: box.top };
      setFocus(stops[stop]);
    });
  }

  function layOut() {
    setPressed(heatmapButton, showsHeatmap);
    panels.classList.toggle("as-heatmap", showsHeatmap);
    heatmap.element.hidden = !showsHeatmap;
    flow.element.hidden = maps.element.hidden = showsHeatmap;
    describedPass = 0;
  }

  function toggleHeatmap() {
    showsHeatmap = !showsHeatmap;
    host.remember({ heatmap: showsHeatmap });
    layOut();
    draw();
  }

  for (const panel of [flow, maps, heatmap]) listenTo(panel);
  onThemeChange(() => {
    frame.colours = palette(element);
    draw();
  });

  return {
    async prepare(data) {
      const [c, activities, maps] = await Promise.all(
        ["c", "activities", "maps"].map((name) => host.ask(data, `routing/${name}`)),
      );
      return new Couplings(data, { c, activities, maps });
    },
    show({ scene, input }, couplings) {
      Object.assign(frame, { couplings, focus: null, colours: palette(element) });
      patch.hidden = true;
      hideTooltip();
      paintDigit(picture, input.pixels);
      lead.textContent = `Press play. Every coupling starts at ${couplings.even.toFixed(2)}, then grows where a capsule's vote agrees with the outcome.`;
      showsHeatmap = scene.heatmap;
      layOut();
      clock.set(couplings.passes, couplings.config.iterations, scene.iteration);
    },
    hide: clock.pause,
  };
}
