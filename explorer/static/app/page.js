/** The page: holds the scene, keeps it in the URL, and hands the server's answers to the bar and the open tab. */

import { h } from "../lib/dom.js";
import { latestOnly } from "../lib/latest.js";
import { get, post } from "../lib/server.js";
import { hideTooltip } from "../lib/tooltip.js";
import { mount as mountBar } from "../tabs/bar/view.js";
import { refitWith } from "../tools/fit.js";
import { mount as mountTools } from "../tools/strip.js";

/** @import {Data, Host, Scene, View} from "../lib/types.js" */

const URL_DELAY_MS = 150; // browsers refuse a flood of history changes
const PROGRESS_POLL_MS = { teacher: 200, student: 1000 }; // a whole class may be waiting

/** @type {{tabs: string[], defaults: Scene, perInput: string[]}} */
let setup;
/** @type {ReturnType<typeof mountBar>} */
let bar;
/** @type {ReturnType<typeof mountTools>} */
let tools;
/** @type {Scene} */
let scene = {};
/** @type {Scene} What was changed after the request now under way was sent. */
let changedMeanwhile = {};
/** The hash of the weights on screen: a run that is training keeps them until newer ones are asked for. */
let weights = "";
let urlTimer = 0;
let inputsChosen = 0;
let linkFollowed = false;
/** @type {Map<string, PromiseWithResolvers<HTMLElement>>} Gradio makes a tab's element when it is first opened. */
const panels = new Map();
/** @type {Map<string, Promise<View>>} */
const views = new Map();
/** @type {View | null} */
let shownView = null;
/** Ends the wait for a panel that Gradio will now not make. */
let tabLeft = Promise.withResolvers();
/** Settles once every change made so far has been shown, or has failed. */
let refreshing = Promise.resolve();
let isRefreshing = false;
/** @type {Set<(scene: Scene) => void>} */
const sceneListeners = new Set();

/**
 * @param {Scene} values
 * @returns {URLSearchParams} All that differs from the defaults.
 */
function toQuery(values) {
  const differs = ([name, value]) => value != null && String(value) !== String(setup.defaults[name] ?? "");
  const query = new URLSearchParams(Object.entries(values).filter(differs));
  if (query.has("lesson")) query.set("tab", values.tab); // without one, the link asks for the step's own scene
  return query;
}

function writeUrl() {
  const isOfWindow = ([name]) => name === "projector" || name.startsWith("__"); // as is Gradio's __theme
  const kept = [...new URLSearchParams(location.search)].filter(isOfWindow);
  const query = String(new URLSearchParams([...toQuery(scene), ...kept])).replaceAll("%2C", ",");
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
}

/** @param {string} tab */
function panelOf(tab) {
  if (!panels.has(tab)) panels.set(tab, Promise.withResolvers());
  return panels.get(tab);
}

/**
 * @param {string} tab
 * @returns {Promise<View>}
 */
function viewOf(tab) {
  if (!views.has(tab)) {
    const parts = Promise.all([import(`../tabs/${tab}/view.js`), panelOf(tab).promise]);
    views.set(
      tab,
      parts.then(([module, panel]) => module.mount(panel, host)),
    );
  }
  return views.get(tab);
}

/** @param {string} tab */
function selectGradioTab(tab) {
  const button = document.querySelector(`[role=tab][data-tab-id="${tab}"]`);
  if (!button) requestAnimationFrame(() => selectGradioTab(scene.tab));
  else if (button.getAttribute("aria-selected") !== "true") button.click();
  if (button && !linkFollowed) tools.place(button.closest(".tab-wrapper"));
  linkFollowed ||= Boolean(button);
}

function announce() {
  for (const listener of sceneListeners) listener(host.scene());
}

function refresh() {
  const run = showLatest(); // the call that finds it idle lasts until it is idle again
  if (isRefreshing) return;
  isRefreshing = true;
  refreshing = run.finally(() => {
    isRefreshing = false;
  });
}

const showLatest = latestOnly(
  async () => {
    changedMeanwhile = {};
    /** @type {Data} */
    const data = await get("view", toQuery({ ...scene, weights }));
    const asked = String(host.query());
    scene = { lesson: scene.lesson, ...data.scene, ...changedMeanwhile };
    if (String(host.query()) !== asked) announce();
    if (!("model" in changedMeanwhile)) weights = data.model.weights;
    if (data.notice) bar.notify(data.notice);
    writeUrl();
    if (!linkFollowed) selectGradioTab(scene.tab);
    bar.show(data);
    tools.show(data);
    const { tab } = data.scene;
    if (tab !== scene.tab) return;
    const view = await Promise.race([viewOf(tab), tabLeft.promise]);
    const prepared = await view?.prepare?.(data);
    if (!view || tab !== scene.tab) return;
    shownView = view;
    view.show({ ...data, scene: { ...data.scene, ...remembered(changedMeanwhile) } }, prepared);
    const role = data.mayManage ? "teacher" : "student";
    if (data.view.progress != null) setTimeout(refresh, PROGRESS_POLL_MS[role]);
  },
  (error) => host.notify(error),
);

/**
 * @param {Scene} changes
 * @returns {Scene} Those that a view may show with an answer that was asked for before them.
 */
function remembered(changes) {
  return changesSubject(changes) ? {} : changes;
}

/**
 * @param {Scene} changes
 * @returns {boolean} Whether they choose a model or an input.
 */
function changesSubject(changes) {
  return ["model", "index", "drawing"].some((name) => name in changes);
}

/** @param {Scene} changes */
function record(changes) {
  Object.assign(scene, changes);
  Object.assign(changedMeanwhile, changes);
}

/** @param {string} tab  The one about to be shown. */
function leaveFor(tab) {
  shownView?.hide?.();
  hideTooltip();
  if (tab === scene.tab) return;
  tabLeft.resolve(null);
  tabLeft = Promise.withResolvers();
  selectGradioTab(tab);
}

/**
 * @param {string | URLSearchParams | Scene} link
 * @returns {Scene} Whole: what the link leaves out is at its default.
 */
function sceneOf(link) {
  const isQuery = typeof link === "string" || link instanceof URLSearchParams;
  const entries = isQuery ? [...new URLSearchParams(link)] : Object.entries(link);
  const known = entries.filter(([name]) => Object.hasOwn(setup.defaults, name));
  return { ...setup.defaults, ...Object.fromEntries(known) };
}

/** @type {Host} */
const host = {
  change(changes) {
    if (changesSubject(changes)) {
      record(Object.fromEntries(setup.perInput.map((name) => [name, setup.defaults[name]])));
    }
    if ("index" in changes) record({ drawing: null });
    if ("index" in changes || "drawing" in changes) {
      record({ source: setup.defaults.source });
      inputsChosen++;
    }
    if ("model" in changes) weights = "";
    if ("tab" in changes && changes.tab !== scene.tab) leaveFor(changes.tab);
    record(changes);
    if (Object.keys(changes).length > 0) {
      bar.notify(null);
      announce();
    }
    refresh();
  },
  remember(changes) {
    record(changes);
    clearTimeout(urlTimer);
    urlTimer = setTimeout(writeUrl, URL_DELAY_MS);
    announce();
  },
  goTo(link) {
    const next = sceneOf(link);
    leaveFor(next.tab);
    if (next.model !== scene.model) weights = "";
    record(next);
    bar.notify(null);
    announce();
    refresh();
    return refreshing;
  },
  pause() {
    shownView?.hide?.();
    refresh();
  },
  scene: () => ({ ...scene }),
  query: () => toQuery(scene),
  onScene: (listener) => sceneListeners.add(listener),
  viewElement: () => document.querySelector(`.tabitem .explorer.${CSS.escape(scene.tab)}`),
  claimInput() {
    const claim = ++inputsChosen;
    return () => claim === inputsChosen;
  },
  ask: (data, path, extra, signal) =>
    get(path, toQuery({ ...data.scene, weights: data.model.weights, ...extra }), signal),
  decoderWeights: (model) => get("decoder", new URLSearchParams({ model: model.id, weights: model.weights })),
  act: post,
  notify(problem) {
    // Our own errors are sentences for the user; a subclass such as TypeError is a fault of the page.
    if (problem instanceof Error && problem.constructor !== Error) reportError(problem);
    bar.notify(problem instanceof Error ? problem.message : problem);
  },
};

/**
 * @param {HTMLElement} element  A gr.HTML.
 * @param {string} name
 * @returns {HTMLElement}
 */
function rootIn(element, name) {
  return element.firstElementChild.appendChild(h(`div.explorer.${name}`));
}

/**
 * Called by Gradio, once, with the bar's element.
 * @param {HTMLElement} element
 * @param {typeof setup} given
 */
export function start(element, given) {
  // The lesson's step travels in the link, but is the page's own: the server knows nothing of it.
  setup = { ...given, defaults: { ...given.defaults, lesson: null } };
  scene = sceneOf(location.search);
  bar = mountBar(rootIn(element, "bar"), host);
  tools = mountTools(host);
  refresh();
}

/**
 * Called by Gradio with a tab's element.
 * @param {HTMLElement} element
 * @param {string} tab
 */
export function attach(element, tab) {
  const root = rootIn(element, tab);
  refitWith(root);
  panelOf(tab).resolve(root);
}

/** Called by Gradio when a tab is selected, and, at a moment of its choosing, for the first tab on loading. */
export function tabSelected() {
  const tab = document.querySelector("[role=tab][data-tab-id][aria-selected=true]").dataset.tabId;
  if (linkFollowed && tab !== scene.tab) host.change({ tab });
}
