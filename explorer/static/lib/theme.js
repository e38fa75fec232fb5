/** The page's colours for canvases, which cannot read CSS by themselves. */

/** @typedef {number[]} Rgb */
/** @typedef {Record<(typeof NAMES)[number], Rgb>} Palette */

const NAMES = /** @type {const} */ ([
  "ink",
  "soft",
  "line",
  "paper",
  "panel",
  "capsule",
  "gain",
  "loss",
  "even",
  "warn",
]);

/**
 * @param {Element} element  Any element of a view.
 * @returns {Palette}
 */
export function palette(element) {
  const style = getComputedStyle(element);
  const read = (/** @type {string} */ name) => {
    const hex = Number.parseInt(style.getPropertyValue(`--${name}`).trim().slice(1), 16);
    return [name, [hex >> 16, (hex >> 8) & 255, hex & 255]];
  };
  return Object.fromEntries(NAMES.map(read));
}

/** @param {() => void} listener  Called when the page turns light or dark. */
export function onThemeChange(listener) {
  new MutationObserver(listener).observe(document.body, { attributeFilter: ["class"] });
}

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} share
 * @returns {Rgb}
 */
export function mix(from, to, share) {
  return from.map((channel, index) => channel + share * (to[index] - channel));
}

/**
 * Orange for a gain and violet for a loss, on every tab.
 * @param {Palette} colours
 * @param {number} value  From −1 to 1; anything beyond is drawn as the end.
 * @param {Rgb} middle
 * @returns {Rgb}
 */
export function diverging(colours, value, middle) {
  return mix(middle, value > 0 ? colours.gain : colours.loss, Math.min(1, Math.abs(value)));
}

/**
 * @param {Rgb} rgb
 * @param {number} [alpha]
 * @returns {string}
 */
export function css([red, green, blue], alpha = 1) {
  return `rgb(${red | 0} ${green | 0} ${blue | 0} / ${alpha})`;
}
