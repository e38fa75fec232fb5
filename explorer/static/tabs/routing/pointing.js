/** Pointing at a panel: by mouse, by touch, or with the arrow keys and Enter. */

/** @import {Focus, Frame, Panel} from "./types.js" */

const DIRECTIONS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/**
 * @param {Panel} panel
 * @param {Frame} frame
 * @param {object} listeners
 * @param {(focus: Focus | null, pointer?: MouseEvent) => void} listeners.onFocus  No pointer, from a key.
 * @param {() => void} listeners.onActivate
 */
export function listenTo(panel, frame, { onFocus, onActivate }) {
  const canvas = panel.element;
  let stop = -1;
  canvas.tabIndex = 0;
  const point = (/** @type {MouseEvent} */ event) => onFocus(panel.focusAt(event, frame), event);
  canvas.addEventListener("pointermove", point);
  canvas.addEventListener("pointerdown", point);
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && onFocus(null));
  canvas.addEventListener("blur", () => onFocus(null));
  canvas.addEventListener("click", (event) => {
    point(event);
    if (frame.focus) onActivate();
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key in DIRECTIONS) {
      const stops = panel.stops(frame);
      stop = (stop + DIRECTIONS[event.key] + stops.length) % stops.length || 0;
      onFocus(stops[stop] ?? null);
    } else if (["Enter", " "].includes(event.key) && frame.focus) onActivate();
    else return;
    event.preventDefault();
  });
}
