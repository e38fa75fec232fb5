// @ts-check
/** A link with `model=chosen` keeps the model that was last chosen in this browser's Model box. */

const KEY = "capsnet-chosen-model";

/** @type {string | null} Also kept here, as a frame on another site may have no storage. */
let chosen = null;

/** @param {string} id */
export function noteChosenModel(id) {
  chosen = id;
  try {
    localStorage.setItem(KEY, id);
  } catch {}
}

/** @returns {string | null} */
export function chosenModel() {
  try {
    return chosen ?? localStorage.getItem(KEY);
  } catch {
    return chosen;
  }
}
