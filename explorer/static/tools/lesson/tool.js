/** The guided lesson. Its place is the scene's `lesson`: "3" for the third step, then "3-reveal". */

import { fill, h, setPressed } from "../../lib/dom.js";
import { get } from "../../lib/server.js";
import { refit, refitWith } from "../fit.js";
import { createBanner } from "./banner.js";
import { listenForTurns } from "./keys.js";

/** @import {Host, Tool} from "../../lib/types.js" */
/** @import {Lesson} from "./banner.js" */

/** @typedef {{name: string, number: number, isRevealed: boolean, scene: string, keepsScreen: boolean}} Place */

/**
 * @param {Lesson} lesson
 * @returns {Place[]} In the order in which a clicker goes through them.
 */
function placesIn({ steps }) {
  return steps.flatMap(({ scene, answer, answer_scene }, index) => {
    const number = index + 1;
    const asked = { name: `${number}`, number, isRevealed: false, scene, keepsScreen: false };
    if (answer.length === 0) return [asked];
    const changes = { scene: answer_scene ?? scene, keepsScreen: answer_scene === null };
    return [asked, { ...asked, ...changes, name: `${number}-reveal`, isRevealed: true }];
  });
}

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {Tool}
 */
export function mount(element, host) {
  /** @type {Lesson} Fetched when it is first opened. */
  let lesson;
  /** @type {Place[]} */
  let places = [];
  /** @type {Place | null} */
  let place = null;
  /** Where the Lesson button opens it. */
  let resumeAt = "1";

  const close = () => host.remember({ lesson: null });
  const button = h("button", { "aria-pressed": "false", onclick: () => (place ? close() : open(resumeAt)) });
  const banner = createBanner({
    turn,
    close,
    jump: (number) => open(`${number}`),
    follow: (scene) => host.goTo(`${scene}&lesson=${place.name}`),
    restore: () => open(place.name),
  });
  fill(button, "Lesson");
  fill(element, button);
  refitWith(banner.element);

  /**
   * @param {string} name
   * @param {(found: Place) => void} action  Taken at once if the lesson is here, so that quick presses add up.
   */
  async function withPlace(name, action) {
    try {
      lesson ??= await get("lesson", new URLSearchParams());
      if (places.length === 0) places = placesIn(lesson);
      const found = places.find((each) => each.name === name);
      if (!found) throw new Error(`The lesson has no step “${name.slice(0, 20)}”.`);
      action(found);
    } catch (problem) {
      close();
      host.notify(problem);
    }
  }

  /** @param {string} name */
  function open(name) {
    withPlace(name, ({ scene }) => host.goTo(`${scene}&lesson=${name}`));
  }

  /** @param {number} direction */
  function turn(direction) {
    const next = places[places.indexOf(place) + direction];
    if (direction > 0 && next?.keepsScreen) host.remember({ lesson: next.name });
    else if (next) open(next.name);
  }

  /** @param {Place | null} now */
  function show(now) {
    place = now;
    resumeAt = place?.name ?? resumeAt;
    if (place) banner.show(lesson, place.number, place.isRevealed);
    else if (banner.element.contains(document.activeElement)) button.focus();
    banner.element.hidden = !place;
    setPressed(button, Boolean(place));
    document.documentElement.toggleAttribute("data-lesson", Boolean(place));
    refit();
  }

  function followScene() {
    const name = host.scene().lesson || undefined;
    if (name === place?.name) return;
    if (name) withPlace(name, (found) => name === host.scene().lesson && show(found));
    else show(null);
  }

  host.onScene(followScene);
  listenForTurns(() => place !== null, turn);
  // A link that names a step and no tab asks for that step's own scene.
  const linked = new URLSearchParams(location.search);
  if (linked.get("lesson") && !linked.has("tab")) open(linked.get("lesson"));
  else followScene();
  return { banner: banner.element };
}
