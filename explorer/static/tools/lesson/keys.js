/** The keys that turn a lesson's steps, without taking the arrows from someone who has no mouse. */

const CLICKER = { PageDown: 1, PageUp: -1 };
const ARROWS = { ArrowRight: 1, ArrowLeft: -1 };
const TYPED_IN = "textarea, input:is([type=text], [type=number], :not([type])):not([readonly])";
const USES_ARROWS = "input, select, [role=tab]";

/**
 * PageUp and PageDown always turn. So do the left and right arrows, even after a click on a slider, except in
 * a box that is typed in, or on a control that uses them and was reached by Tab.
 * @param {() => boolean} isOpen
 * @param {(direction: number) => void} turn
 */
export function listenForTurns(isOpen, turn) {
  let usesTab = false;

  /** @param {KeyboardEvent} event */
  function take(event) {
    if (!isOpen() || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) turn(CLICKER[event.key] ?? ARROWS[event.key]); // a held key must not spoil the answers
  }

  /** @param {KeyboardEvent} event */
  function beforeControls(event) {
    usesTab ||= event.key === "Tab";
    if (event.key in CLICKER) take(event);
    else if (event.key in ARROWS && !usesTab && !event.target.matches(TYPED_IN)) take(event);
  }

  /** @param {KeyboardEvent} event */
  function afterControls(event) {
    const isUsed = event.defaultPrevented || event.target.matches(`${TYPED_IN}, ${USES_ARROWS}`);
    if (event.key in ARROWS && !isUsed) take(event);
  }

  function onPress() {
    usesTab = false;
  }

  addEventListener("pointerdown", onPress, { capture: true });
  addEventListener("keydown", beforeControls, { capture: true });
  addEventListener("keydown", afterControls);
}
