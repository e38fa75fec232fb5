/** Pose: one digit capsule's numbers as sliders, and the decoder's answer. */

import { styleFor } from "../../lib/classes.js";
import { decoderFor } from "../../lib/decoder.js";
import { fill, h, icon, range, setPressed } from "../../lib/dom.js";
import { createDimension } from "./dimension.js";
import { originOf, totalOffsets, UNEDITED, withEntry } from "./edit.js";
import { createMorph } from "./morph.js";
import { createNames } from "./names.js";
import { createPanels } from "./panels.js";
import { createProperties } from "./properties.js";
import { createResult } from "./result.js";
import { createRoundTrip } from "./round-trip.js";
import { createSurveyor } from "./survey.js";
import { createSweep, swingAt } from "./sweep.js";
import { createPainter } from "./thumbnails.js";

/** @import {Decoder} from "../../lib/decoder.js" */
/** @import {Data, Host, Scene, View} from "../../lib/types.js" */
/** @import {Edit, Origin} from "./edit.js" */
/** @import {Swing} from "./sweep.js" */

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  /** @type {Decoder} */
  let decoder;
  /** @type {Scene & Edit} The server's, with all that the user has changed since. */
  let scene;
  /** @type {Origin} */
  let origin;
  /** @type {ReturnType<typeof createDimension>[]} */
  let dimensions = [];
  /** @type {ReturnType<typeof createProperties>} */
  let properties;
  /** @type {ReturnType<typeof createMorph>} */
  let morph;
  /** @type {ReturnType<typeof createNames>} */
  let names;

  const panels = createPanels((pose_panel) => open({ pose_panel }));
  const surveyor = createSurveyor(host, { onProgress: panels.showProgress, onReady: start });
  const roundTrip = createRoundTrip(host, (found) => {
    for (const [index, dimension] of dimensions.entries()) dimension.markReturned(found?.[index] ?? null);
  });
  const sweep = createSweep((playing) => {
    showPlaying(playing);
    if (playing) roundTrip.forget();
    else settle();
  });
  const sweepButton = h("button.primary", {
    onclick: () => (sweep.isPlaying() ? sweep.stop() : sweep.toggle("all", swingsOfPanel())),
  });
  const tripButton = h(
    "button",
    { "data-needs-server": true, onclick: () => edit({ round_trip: !scene.round_trip }) },
    "Round trip",
  );
  const result = createResult(
    (capsule, stretch) => {
      remember({ capsule, stretch, named_class: null, ...UNEDITED });
      start();
      // Each digit of a pair morphs into one of its own class.
      if (data.view.partner && data.model.atOnce === 2) host.change({ morph_to: null });
    },
    roundTrip,
    [sweepButton, h("button", { onclick: () => edit(UNEDITED) }, icon("reset"), "Reset all"), tripButton],
  );
  const controls = h("div.controls");
  const paint = createPainter(controls);
  fill(element, panels.header, h("div.columns", {}, result.element, controls));
  showPlaying(false);

  /** @param {boolean} playing */
  function showPlaying(playing) {
    fill(sweepButton, icon(playing ? "pause" : "play"), playing ? "Stop sweep" : "Play sweep");
  }

  /** @param {Scene} changes */
  function remember(changes) {
    scene = { ...scene, ...changes };
    host.remember(changes);
  }

  /**
   * @param {Edit} shown
   * @param {number | null} [sweeping]  A dimension.
   */
  function draw(shown, sweeping = null) {
    result.show(decoder, shown);
    for (const [index, offset] of totalOffsets(origin, shown).entries()) {
      dimensions[index].show(offset, index === sweeping);
    }
    if (scene.pose_panel === "properties") properties.show(shown);
    if (scene.pose_panel === "morph") morph.show(shown);
  }

  /** Show what the user has set. */
  function settle() {
    draw(scene);
    setPressed(tripButton, scene.round_trip);
    roundTrip.follow(scene.round_trip ? { data, origin, edit: scene } : null);
  }

  /** @param {Scene} changes */
  function edit(changes) {
    remember(changes);
    if (sweep.isPlaying()) sweep.stop();
    else settle();
  }

  /**
   * @param {number} index
   * @param {number} offset
   * @returns {number[]} The offsets that put one slider there, whatever else has moved it.
   */
  function offsetsFor(index, offset) {
    return withEntry(scene.offsets, index, offset - totalOffsets(origin, { ...scene, offsets: [] })[index]);
  }

  /**
   * @param {number} index
   * @returns {Swing}
   */
  function swingOfDimension(index) {
    return (phase) => draw({ ...scene, offsets: offsetsFor(index, data.view.reach * swingAt(phase)) }, index);
  }

  /** @returns {Swing[]} */
  function swingsOfPanel() {
    if (scene.pose_panel === "morph")
      return [(phase) => draw({ ...scene, morph: (1 + swingAt(phase - 0.25)) / 2 })];
    if (scene.pose_panel !== "properties") return range(dimensions.length).map(swingOfDimension);
    return range(data.view.fitted.length).map(
      (slider) => (phase) =>
        draw({ ...scene, properties: withEntry(scene.properties, slider, swingAt(phase)) }),
    );
  }

  /** @param {Scene} changes  To the panel, or to the name that is explained. */
  function open(changes) {
    sweep.stop();
    remember(changes);
    start();
    if (scene.pose_panel === "morph" && !data.view.partner) host.change({});
  }

  /** Lay out all that does not depend on the edit. */
  function start() {
    const panel = scene.pose_panel;
    const survey = surveyor.of(data);
    origin = originOf(data, scene, survey);
    const { capsule } = origin;
    controls.dataset.panel = panel;
    panels.show(panel, data, survey, capsule);
    result.start(origin, data, scene.stretch, decoder);
    for (const dimension of dimensions) dimension.start(origin, survey);
    if (panel === "properties") properties.start(origin, survey);
    if (panel === "morph") morph.start(origin, data);
    if (panel === "names") {
      names.start(survey, scene.named_class ?? capsule, scene.named_dimension && scene.named_dimension - 1);
    }
    const own = { properties, morph, names }[panel];
    paint(decoder, own?.thumbnails() ?? dimensions.flatMap((one) => one.thumbnails(panel === "grid")));
    if (!sweep.isPlaying()) settle();
  }

  function buildControls() {
    /** @param {import("./names.js").Cell} cell */
    const explain = ({ capsule, dimension }) => {
      open({ pose_panel: "names", named_class: capsule, named_dimension: dimension + 1 });
      names.focus();
    };
    dimensions = range(data.model.config.digit_dim).map((index) =>
      createDimension(index, data.view, {
        move: (offset) => edit({ offsets: offsetsFor(index, offset) }),
        moveAlone: (offset) => edit({ ...UNEDITED, offsets: withEntry([], index, offset) }),
        sweep: () => sweep.toggle(`dimension ${index}`, [swingOfDimension(index)]),
        explain: () => explain({ capsule: origin.capsule, dimension: index }),
      }),
    );
    properties = createProperties(data.view.fitted, (slider, amount) =>
      edit({ properties: withEntry(scene.properties, slider, amount) }),
    );
    morph = createMorph(host, (share) => edit({ morph: share }));
    names = createNames(data.model, data.view.reach, explain);
    const sliders = h(
      "div.dimensions",
      {},
      dimensions.map((dimension) => dimension.element),
    );
    fill(controls, properties.element, morph.element, names.element, sliders, panels.legend);
  }

  return {
    prepare: ({ model }) => decoderFor(host, model),
    show(shown, prepared) {
      const isNewModel = shown.model.key !== data?.model.key;
      if (isNewModel) sweep.stop();
      [data, decoder, scene] = [shown, prepared, shown.scene];
      styleFor(element, data.model);
      if (isNewModel) buildControls();
      start();
      surveyor.follow(data);
    },
    hide() {
      sweep.stop();
      surveyor.follow(null);
    },
  };
}
