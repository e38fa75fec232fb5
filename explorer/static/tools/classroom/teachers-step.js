// @ts-check
/** How far the teacher has gone in the lesson, which is as far as a follower may go. */

/** @type {string | null} */
let step = null;
let listener = () => {};

/** @returns {string | null} The teacher's `lesson`, or "" for none. Null when this page follows nobody. */
export const teachersStep = () => step;

/** @param {string | null} now */
export function setTeachersStep(now) {
  if (now === step) return;
  step = now;
  listener();
}

/** @param {() => void} onChange */
export function onTeachersStep(onChange) {
  listener = onChange;
}
