/** "Follow the teacher": the teacher's page publishes its scene, and followers poll for it. */

import { h } from "../../lib/dom.js";
import { latestOnly } from "../../lib/latest.js";
import { get, post } from "../../lib/server.js";

/** @import {Host} from "../../lib/types.js" */

const PUBLISH_MS = 250; // a drag changes the scene on every frame
const POLL_MS = 1000;
// The window's name outlives a reload, and unlike storage is never blocked inside another site's frame.
const FOLLOWER = "follower";
const STATES = {
  off: "Your screen is your own until you choose this.",
  on: "You can still explore: the teacher's next move takes over.",
  waiting: "Waiting for the teacher's page.",
};

/** @param {number} milliseconds */
const rest = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @param {Host} host
 * @param {() => boolean} isTeacher
 * @returns {() => void} Publishes the scene, if it has changed.
 */
export function lead(host, isTeacher) {
  /** @type {string | null} */
  let published = null;
  const publish = latestOnly(async () => {
    const query = String(host.query());
    if (!isTeacher() || query === published) return;
    await post("classroom/scene", { query });
    published = query;
    await rest(PUBLISH_MS);
  }, host.notify);
  host.onScene(publish);
  addEventListener("focus", () => {
    published = null; // another of the teacher's pages may have led meanwhile
    publish();
  });
  return publish;
}

/**
 * @param {Host} host
 * @param {() => void} onChoice
 * @returns {{element: HTMLElement, isOn: () => boolean, offer: (offered: boolean) => void}}
 */
export function createFollowing(host, onChoice) {
  const box = h("input", { type: "checkbox", checked: window.name === FOLLOWER, onchange: choose });
  const state = h("p.soft", {}, STATES.off);
  const element = h(
    "div.following",
    { hidden: true },
    h("label.group", {}, box, "Follow the teacher"),
    state,
  );
  /** @type {string | null} The teacher's scene as last shown here. */
  let followed = null;

  const isOn = () => box.checked && !element.hidden;

  const poll = latestOnly(
    async () => {
      if (!isOn() || document.hidden) return;
      const { query } = await get("classroom/scene");
      if (!isOn()) return;
      state.textContent = query === null ? STATES.waiting : STATES.on;
      if (query === null || query === followed) return;
      followed = query;
      await host.goTo(new URLSearchParams(query));
    },
    () => {
      followed = null;
      if (isOn()) state.textContent = STATES.waiting;
    },
  );
  setInterval(poll, POLL_MS);

  function choose() {
    window.name = box.checked ? FOLLOWER : "";
    followed = null;
    state.textContent = STATES.off;
    onChoice();
    poll();
  }

  return {
    element,
    isOn,
    offer(offered) {
      element.hidden = !offered;
    },
  };
}
