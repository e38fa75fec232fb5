/** Saying that the server is busy, while lib/server.js waits for a turn. */

import { h } from "../../lib/dom.js";
import { onBusy } from "../../lib/server.js";

const SENTENCE = "The explorer is busy with other visitors. This page will try again by itself.";

export function showWhenBusy() {
  const banner = document.body.appendChild(h("div.explorer.server-busy", { role: "alert", hidden: true }));
  onBusy((busy) => {
    banner.hidden = !busy;
    banner.textContent = busy ? SENTENCE : "";
  });
}
