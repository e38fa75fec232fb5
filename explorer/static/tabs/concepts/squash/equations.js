/** Equations 1 and 4 for lengths alone, as in capsnet/routing.py and capsnet/loss.py. */

/** @typedef {{present: number, absent: number, absentWeight: number}} Margins */

/**
 * @param {number} length  ‖s‖
 * @returns {number} ‖v‖
 */
export function squashed(length) {
  return length ** 2 / (1 + length ** 2);
}

/**
 * @param {number} length  ‖v‖, below 1.
 * @returns {number} ‖s‖
 */
export function unsquashed(length) {
  return Math.sqrt(length / (1 - length));
}

/**
 * @param {Margins} margins
 * @param {number} length  ‖v_k‖
 * @param {boolean} isPresent  T_k
 * @returns {number} L_k
 */
export function marginLoss({ present, absent, absentWeight }, length, isPresent) {
  return isPresent ? Math.max(0, present - length) ** 2 : absentWeight * Math.max(0, length - absent) ** 2;
}
