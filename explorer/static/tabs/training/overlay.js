// @ts-check
/** Which runs are drawn together, in which colour, and what tells them apart. */

const MOST_DIFFERENCES = 3;

/**
 * A run's place among the ticked ones gives its colour. An unticked run leaves a gap, so no other's changes.
 * @typedef {string[]} Places
 */

/**
 * @param {Places} places
 * @param {string} id
 * @returns {Places}
 */
export function withRun(places, id) {
  if (places.includes(id)) return places;
  const gap = places.indexOf("");
  return gap < 0 ? [...places, id] : places.map((each, place) => (place === gap ? id : each));
}

/**
 * @param {Places} places
 * @param {(id: string) => boolean} stays
 * @returns {Places}
 */
export function keeping(places, stays) {
  return places.map((id) => (stays(id) ? id : ""));
}

/**
 * @param {Record<string, string>[]} settings  Each run's, in words.
 * @returns {string[]} For each run, the settings that another has otherwise.
 */
export function differences(settings) {
  return settings.map((own) => {
    const differing = Object.keys(own)
      .filter((name) => settings.some((other) => name in other && other[name] !== own[name]))
      .map((name) => own[name]);
    if (differing.length === 0) return Object.keys(own).length > 0 ? "the same settings" : "";
    const more = differing.length - MOST_DIFFERENCES;
    return differing.slice(0, MOST_DIFFERENCES).join(", ") + (more > 0 ? ` and ${more} more` : "");
  });
}
