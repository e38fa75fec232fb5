/** Angles and positions, in the form that links hold. */

export const RADIANS = Math.PI / 180;

/**
 * @param {number} degrees
 * @returns {number} The same direction, from −180 to 180.
 */
export function wrapped(degrees) {
  return degrees - 360 * Math.round(degrees / 360);
}

/**
 * @param {number} value
 * @returns {number} Short enough for a link.
 */
export function shortened(value) {
  return Number(value.toFixed(3));
}
