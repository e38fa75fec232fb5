// @ts-check
/** The buttons that open the pair in another tab. A press waits for the reading of the pair last made. */

import { h } from "../../lib/dom.js";

/** @import {Data, Host, Scene} from "../../lib/types.js" */
/** @import {Reading} from "./types.js" */

const TABS = { pose: "Pose", routing: "Routing" };
const PAIR = [
  "model",
  "pair_model",
  "index",
  "drawing",
  "first_drawing",
  "second",
  "second_drawing",
  "first_at",
  "second_at",
];

const pairOf = (/** @type {Scene} */ scene) => PAIR.map((name) => String(scene[name])).join(" ");

/**
 * @param {Host} host
 * @param {() => Promise<unknown>} settle  Stops the digits moving, and waits for strokes on their way.
 */
export function createOpeners(host, settle) {
  /** @type {{tab: string, pair?: string} | null} */
  let press = null;
  /** @type {{pair: string, changes: Scene} | null} */
  let read = null;

  const buttons = Object.entries(TABS).map(([tab, title]) =>
    h("button", { value: tab, onclick: () => open(tab) }, `Open in ${title}`),
  );

  /** @param {typeof press} latest */
  function hold(latest) {
    press = latest;
    for (const button of buttons) button.setAttribute("aria-busy", String(button.value === press?.tab));
  }

  /** @param {string} tab */
  async function open(tab) {
    /** @type {NonNullable<typeof press>} */
    const own = { tab };
    hold(own);
    await settle();
    own.pair = pairOf(host.scene());
    goIfRead();
  }

  function goIfRead() {
    if (!press || !read || press.pair !== read.pair) return;
    const { tab } = press;
    hold(null);
    host.change({ tab, ...read.changes });
  }

  host.onScene((scene) => {
    if (press?.pair && press.pair !== pairOf(scene)) hold(null); // the user has gone on working here
  });

  return {
    buttons,
    cancel: () => hold(null),
    /**
     * @param {Data} data
     * @param {Reading} reading
     */
    offer({ scene, view }, reading) {
      const changes = {
        model: view.model.id,
        drawing: reading.drawing,
        source: "pair",
        first_drawing: view.digits[0].drawing,
        first_class: reading.read[0],
      };
      read = { pair: pairOf({ ...scene, ...reading.asked }), changes };
      goIfRead();
    },
  };
}
