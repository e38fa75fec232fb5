/** Overlap: two digits go in on the left, capsules take sides in the middle, and the two come out apart. */

import { createClock } from "../../lib/clock.js";
import { fill, h } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { latestOnly } from "../../lib/latest.js";
import { digitCanvas, paintDigit, paintPair } from "../../lib/pixels.js";
import { createBoard } from "./board.js";
import { Gaps } from "./gaps.js";
import { createLengths } from "./lengths.js";
import { createPicker } from "./picker.js";
import { createSides } from "./sides.js";
import * as wording from "./wording.js";

/** @import {Data, Host, View} from "../../lib/types.js" */
/** @import {Asked, Reading} from "./types.js" */

const LEAD =
  "Drag one digit across the other. Then press play: each primary capsule takes the side that it agrees with.";
const PASS_MS = 1100;

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {View}
 */
export function mount(element, host) {
  /** @type {Data} */
  let data;
  /** @type {Reading} */
  let reading;
  /** @type {Asked} */
  let wanted;
  let time = 1;
  let writtenPass = 0;

  const board = createBoard(([first, second]) => want({ first_at: first, second_at: second }));
  const pickers = [createPicker(host, 0), createPicker(host, 1)];
  const sides = createSides();
  const lengths = createLengths((j) => want({ absent: j === wanted.absent ? null : j }));
  const clock = createClock({
    onTick: showTime,
    onRest: (at) => host.remember({ pair_iteration: Number(at.toFixed(2)) }),
  });
  const [shared, cautions, movement] = [h("p.shared"), h("p.cautions.warn"), h("p.movement")];
  const [answer, judgement, scores] = [h("h2.answer"), h("p.judgement"), h("p.scores")];
  const [decoded, third] = [digitCanvas("The two digits decoded"), digitCanvas("The chosen capsule decoded")];
  const [thirdHeading, thirdSentence] = [h("h2"), h("p")];

  const given = h(
    "section.given",
    {},
    h("h2", {}, "The network is given this"),
    board.element,
    h("div.group", {}, board.player, shared),
    pickers.map((picker) => picker.element),
    cautions,
  );
  const routed = h(
    "section.routed",
    {},
    clock.element,
    sides.element,
    h(
      "div.capsules",
      {},
      h("h2", {}, "Digit capsules, ‖v‖"),
      lengths.element,
      h(
        "p.key.soft",
        {},
        "A petal is one primary capsule. Its area (enlarged, capped) is ‖u‖ × the gap between its two couplings.",
      ),
      movement,
    ),
  );
  const found = h(
    "section.found",
    {},
    h("div", { role: "status", "aria-label": "Reading of the pair" }, answer, judgement),
    decoded,
    h(
      "div.third",
      {},
      thirdHeading,
      third,
      thirdSentence,
      h("p.soft", {}, "Click any capsule to decode it."),
    ),
  );
  const opener = (/** @type {string} */ title) =>
    h("button", { onclick: () => openIn(title.toLowerCase()) }, `Open in ${title}`);
  const footer = h("div.footer", {}, scores, opener("Pose"), opener("Routing"));
  const body = h("div", { hidden: true }, h("div.columns", {}, given, routed, found), footer);
  fill(element, h("p.lead", {}, LEAD), body);

  const ask = latestOnly(async () => {
    const about = data;
    const answered = await host.ask(about, "overlap/reading", wanted);
    if (about !== data) return;
    takeReading(answered);
    showTime(time);
  }, host.notify);

  /** @param {Partial<Asked>} changes */
  function want(changes) {
    Object.assign(wanted, changes);
    host.remember(changes);
    ask();
  }

  /** @param {string} tab */
  function openIn(tab) {
    const { model, digits } = data.view;
    host.change({ tab, model: model.id, drawing: reading.drawing, first_drawing: digits[0].drawing });
  }

  /** @param {Reading} answered */
  function takeReading(answered) {
    const setting = data.view;
    [reading, writtenPass] = [answered, 0];
    board.paint(reading.pixels);
    fill(shared, h("strong", {}, percent(reading.shared, 0)), " of the fainter digit's ink is shared.");
    fill(cautions, wording.cautions(setting, reading).join(" "));
    sides.set(new Gaps(setting, reading));
    lengths.set(setting.model.classNames, reading);
    fill(answer, wording.answer(setting, reading));
    fill(judgement, wording.judgement(setting, reading));
    paintPair(decoded, ...reading.decoded);
    paintDigit(third, reading.absent.pixels);
    const { heading, sentence } = wording.explainingAway(setting, reading);
    fill(thirdHeading, heading);
    fill(thirdSentence, sentence);
  }

  /** @param {number} now */
  function showTime(now) {
    time = Math.min(now, reading.lengths.length); // playback may have begun with a model of more passes
    sides.draw(time);
    lengths.draw(time);
    if (Math.round(time) === writtenPass) return;
    writtenPass = Math.round(time);
    fill(movement, wording.movement(data.view, reading, writtenPass));
  }

  return {
    show(shown) {
      data = shown;
      const { scene, view: setting } = data;
      wanted = { first_at: scene.first_at, second_at: scene.second_at, absent: scene.absent };
      body.hidden = false;
      board.set(setting, [wanted.first_at, wanted.second_at]);
      for (const picker of pickers) picker.show(setting);
      const inBar = data.models.find(({ id }) => id === data.model.id);
      fill(scores, wording.scores(setting, inBar));
      takeReading(setting.reading);
      const { iterations } = setting.model.config;
      const pace = { stride: 1, milliseconds: PASS_MS, opening: Math.max(2, iterations) };
      const passes = reading.lengths.length;
      clock.set(passes, iterations, scene.pair_iteration && Math.min(passes, scene.pair_iteration), pace);
      // A digit may have been moved while this answer was on its way.
      if (JSON.stringify(wanted) !== JSON.stringify(reading.asked)) ask();
      if (scene.second >= setting.count)
        host.notify(
          `The second digit's index must be below ${whole(setting.count)}, so the default is shown.`,
        );
    },
    hide() {
      board.stop();
      clock.pause();
      sides.forget();
    },
  };
}
