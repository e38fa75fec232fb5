/** The ways in which a picture file arrives. None needs a secure context, so all work over plain http. */

import { h } from "../../lib/dom.js";

// Named as well, as Windows gives HEIC files no image type.
const ACCEPT = "image/*,.heic,.heif,.tif,.tiff,.webp";

/**
 * @param {string} name
 * @param {(file: File) => void} take
 * @param {boolean} [fromCamera]
 * @returns {HTMLElement[]} A button, and the hidden input that it works.
 */
export function filePicker(name, take, fromCamera = false) {
  const input = h("input", {
    type: "file",
    hidden: true,
    accept: fromCamera ? "image/*" : ACCEPT,
    capture: fromCamera && "environment",
    onchange() {
      if (input.files.length > 0) take(input.files[0]);
      input.value = ""; // or choosing the same file again would do nothing
    },
  });
  return [h(fromCamera ? "button.camera" : "button", { onclick: () => input.click() }, name), input];
}

/**
 * Take a file that is dropped or pasted anywhere on the page.
 * @param {(file: File) => void} take
 * @param {(isOver: boolean) => void} onHover  Told whether a file is being held over the page.
 */
export function acceptDropsAndPastes(take, onHover) {
  const hasFile = (/** @type {DragEvent} */ event) =>
    !event.defaultPrevented && event.dataTransfer?.types.includes("Files");
  let depth = 0; // entering an element comes before leaving its neighbour
  addEventListener("dragenter", (event) => hasFile(event) && onHover(++depth > 0));
  addEventListener("dragleave", (event) => {
    if (!hasFile(event)) return;
    depth = Math.max(0, depth - 1);
    onHover(depth > 0);
  });
  addEventListener("dragover", (event) => hasFile(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    depth = 0;
    onHover(false);
    if (!hasFile(event)) return;
    event.preventDefault();
    if (event.dataTransfer.files.length > 0) take(event.dataTransfer.files[0]);
  });
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    const isTyping = types.includes("text/plain") && document.activeElement.matches("input, textarea");
    if (files.length === 0 || isTyping) return;
    event.preventDefault();
    take(files[0]);
  });
}
