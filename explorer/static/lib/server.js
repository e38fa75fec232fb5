/** Requests to the app's own routes, by relative URL. */

import { fromFloat16 } from "./float16.js";
import { temporaryError } from "./retry.js";

const API = new URL("../../api/", import.meta.url);
const NOT_ANSWERING = "The explorer is not answering: start it again, and this page will carry on.";
const FIRST_PATIENCE_MS = 10_000; // a request that is lost on the way fails only after minutes

/** @type {Set<(busy: boolean) => void>} */
const busyListeners = new Set();
let turnedAway = 0;

/** @param {(busy: boolean) => void} listener  Told whether any request is waiting for a busy server. */
export function onBusy(listener) {
  busyListeners.add(listener);
}

/** @param {number} change */
function countTurnedAway(change) {
  turnedAway += change;
  for (const listener of busyListeners) listener(turnedAway > 0);
}

/**
 * `fetch`, begun again if no answer starts to come, with twice the patience each time.
 * @param {URL} url  One that may be asked for twice.
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
async function fetchUntilHeard(url, options) {
  for (let patience = FIRST_PATIENCE_MS; ; patience *= 2) {
    options?.signal?.throwIfAborted();
    const attempt = new AbortController();
    options?.signal?.addEventListener("abort", () => attempt.abort());
    const timer = setTimeout(() => attempt.abort(), patience);
    try {
      return await fetch(url, { signal: attempt.signal });
    } catch (problem) {
      if (!attempt.signal.aborted) throw problem;
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * `fetch`, repeated for as long as the server says that it is busy. It says so before it acts, so that is safe.
 * @param {string} path
 * @param {RequestInit} [options]
 * @param {typeof fetch} [send]
 * @returns {Promise<Response>}
 */
export async function fetchInTurn(path, options, send = fetch) {
  const attempt = () =>
    send(new URL(path, API), options).catch(() => {
      options?.signal?.throwIfAborted();
      throw temporaryError(NOT_ANSWERING);
    });
  const pause = ({ status, headers }) => (status === 503 ? 1000 * Number(headers.get("retry-after")) : 0);
  let response = await attempt();
  if (!pause(response)) return response;
  countTurnedAway(1);
  try {
    while (pause(response)) {
      // At different moments, or the crowd would come back as one.
      await new Promise((resolve) => setTimeout(resolve, pause(response) * (1 + Math.random())));
      response = await attempt();
    }
    return response;
  } finally {
    countTurnedAway(-1);
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>} JSON, or a Float32Array. A refusal throws its sentence.
 */
async function request(path, options) {
  const response = await fetchInTurn(path, options, options?.method ? fetch : fetchUntilHeard);
  const type = response.headers.get("content-type");
  const cutShort = () => {
    options?.signal?.throwIfAborted();
    throw temporaryError(NOT_ANSWERING);
  };
  if (type === "application/octet-stream") return fromFloat16(await response.arrayBuffer().catch(cutShort));
  const body = type === "application/json" ? await response.json().catch(cutShort) : {};
  if (!response.ok) {
    const sentence = body.error ?? `The explorer could not answer (error ${response.status}).`;
    throw response.status >= 500 ? temporaryError(sentence) : new Error(sentence);
  }
  return body;
}

/**
 * @param {string} path
 * @param {URLSearchParams} [query]
 * @returns {string} The route's whole address, for a link or an image.
 */
export function urlOf(path, query) {
  return new URL(query ? `${path}?${query}` : path, API).href;
}

/**
 * @param {string} path
 * @param {URLSearchParams} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function get(path, query, signal) {
  return request(urlOf(path, query), { signal });
}

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
export function post(path, body) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
}

/**
 * @param {string} path  With its query, if it has one.
 * @param {Blob} file
 * @returns {Promise<any>}
 */
export function upload(path, file) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/octet-stream" },
    body: file,
  });
}
