/** A large number with its name. */

import { h } from "../../../lib/dom.js";

/**
 * @param {string} name
 * @param {string} [classes]  As for `h`: ".capsule".
 * @returns {HTMLElement} Silent for screen readers until asked, because it changes with every frame.
 */
export function readout(name, classes = "") {
  return h(`output${classes}`, { "aria-label": name, "aria-live": "off" });
}
