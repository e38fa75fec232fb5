/** An exported page: the real Pose and Routing views, under a host that answers from the file itself. */

import { h, setPressed } from "../../../lib/dom.js";
import { latestOnly } from "../../../lib/latest.js";
import { hideTooltip } from "../../../lib/tooltip.js";
import { mount as mountPose } from "../../../tabs/pose/view.js";
import { mount as mountRouting } from "../../../tabs/routing/view.js";
import { describeSubject } from "../subject.js";
import { createAnswers } from "./answers.js";

/** @import {Host, Scene, View} from "../../../lib/types.js" */

const TABS = {
  pose: { title: "Pose", mount: mountPose, absent: "Other inputs and the round trip need the app." },
  routing: { title: "Routing", mount: mountRouting, absent: "Other inputs and the eraser need the app." },
};
const MNIST_CREDIT = "Digits: MNIST, by LeCun, Cortes and Burges (CC BY-SA 3.0).";

const contents = JSON.parse(document.getElementById("contents").textContent);
const { model, input } = contents;
const answers = createAnswers(contents);
/** @type {Scene} */
const scene = contents.scene;
/** @type {Record<string, View>} Each is mounted when it is first opened. */
const views = {};

const tabs = Object.entries(TABS).map(([tab, { title }]) => ({
  tab,
  button: h("button", { onclick: () => host.change({ tab }) }, title),
  root: h(`div.explorer.${tab}`, { hidden: true }),
}));
const remark = h("span.soft.remark", { role: "status" });
const dark = h("button", { onclick: () => setPressed(dark, document.body.classList.toggle("dark")) }, "Dark");

/** @type {Pick<Host, "change" | "remember" | "ask" | "decoderWeights" | "notify">} All that these views use. */
const host = {
  change(changes) {
    if ("tab" in changes) views[scene.tab]?.hide?.();
    hideTooltip();
    Object.assign(scene, changes);
    refresh();
  },
  remember: (changes) => Object.assign(scene, changes),
  ask: async (data, path, extra) => answers.to(path, { ...data.scene, ...extra }),
  decoderWeights: async () => answers.decoderWeights(),
  notify(problem) {
    if (problem instanceof Error && problem.constructor !== Error) reportError(problem);
    remark.classList.toggle("warn", Boolean(problem));
    remark.textContent = problem instanceof Error ? problem.message : (problem ?? TABS[scene.tab].absent);
  },
};

const refresh = latestOnly(async () => {
  const data = { scene: { ...scene }, model, input, view: answers.to(scene.tab, scene) };
  for (const { tab, button, root } of tabs) {
    root.hidden = tab !== scene.tab;
    setPressed(button, !root.hidden);
    if (!root.hidden) views[tab] ??= TABS[tab].mount(root, host);
  }
  host.notify(null);
  const view = views[scene.tab];
  view.show(data, await view.prepare?.(data));
}, host.notify);

const subject = describeSubject(contents);
document.title = `CapsNet Explorer: ${subject}`;
setPressed(dark, document.body.classList.contains("dark"));
document.body.append(
  h(
    "header.explorer",
    {},
    h(
      "div.segments",
      { role: "group", "aria-label": "Tab" },
      tabs.map(({ button }) => button),
    ),
    h("h1", {}, subject),
    remark,
    dark,
  ),
  h(
    "main",
    {},
    tabs.map(({ root }) => root),
  ),
  h(
    "footer.explorer",
    {},
    h("p.soft", {}, "Saved from CapsNet Explorer. ", model.noun === "digit" && MNIST_CREDIT),
  ),
);
// A canvas that is drawn before the font has loaded keeps the wrong one.
await Promise.all([...document.fonts].map((face) => face.load()));
refresh();
