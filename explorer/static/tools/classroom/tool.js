/** The Class tool: how to join, and following the teacher. Without a class it stays empty. */

import { h } from "../../lib/dom.js";
import { createPopover } from "../popover.js";
import { showWhenBusy } from "./busy.js";
import { createFollowing, lead } from "./following.js";
import { createInvitation } from "./invitation.js";

/** @import {Data, Host} from "../../lib/types.js" */

const TEACHERS_NOTE = "You are the teacher. Students who choose “Follow the teacher” see this page's scene.";

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {{show: (data: Data) => void}}
 */
export function mount(element, host) {
  /** @type {ReturnType<typeof build> | null} */
  let tool = null;
  showWhenBusy();
  return {
    show(data) {
      if (data.inClass) tool ??= build(element, host);
      tool?.show(data);
    },
  };
}

/**
 * @param {HTMLElement} element
 * @param {Host} host
 * @returns {{show: (data: Data) => void}}
 */
function build(element, host) {
  let isTeacher = false;
  const invitation = createInvitation();
  const following = createFollowing(host, label);
  const note = h("p.soft", {}, TEACHERS_NOTE);
  const contents = [following.element, invitation.element, note];
  const { button } = createPopover(element, "Class", contents, () => invitation.load().catch(host.notify));
  const publish = lead(host, () => isTeacher);

  function label() {
    button.textContent = following.isOn() ? "Following" : "Class";
    button.classList.toggle("primary", following.isOn());
  }

  return {
    show({ mayManage }) {
      isTeacher = mayManage;
      note.hidden = !isTeacher;
      following.offer(!isTeacher);
      label();
      publish();
    },
  };
}
