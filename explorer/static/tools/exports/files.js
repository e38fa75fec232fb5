/** Naming a file, fetching it, and handing it to the browser. */

import { h } from "../../lib/dom.js";
import { whenReady } from "../../lib/progress.js";
import { fetchInTurn } from "../../lib/server.js";

/** @import {Job} from "./offers.js" */

const LONGEST_PART = 40; // letters of up to four bytes, in a name of at most 255
const KEPT_MS = 60_000;

/**
 * @param {(string | number)[]} parts  Any text.
 * @param {string} extension
 * @returns {string} Letters, digits and hyphens, which every file system takes.
 */
export function fileName(parts, extension) {
  const shortened = parts.map((part) => [...String(part)].slice(0, LONGEST_PART).join(""));
  const words = shortened.join(" ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return `${["capsnet", ...words].join("-")}.${extension}`;
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/**
 * @param {() => Promise<any>} ask  Answers `{progress}` until it is ready: a share, or null for a queue.
 * @param {Job["report"]} report
 * @returns {Promise<any>}
 */
export function awaitAnswer(ask, report) {
  return whenReady(ask, (share) =>
    report(share === null ? "Waiting for other people's exports" : "Measuring this model, once", share),
  );
}

/**
 * @param {string} route  Under api/exports.
 * @param {Record<string, string>} query
 * @param {Job} job
 * @returns {Promise<Blob>}
 */
export function fetchFile(route, query, { report, signal }) {
  return awaitAnswer(async () => {
    const response = await fetchInTurn(`exports/${route}?${new URLSearchParams(query)}`, { signal });
    if (response.status === 200) {
      return response.blob().catch(() => {
        throw new Error("The file did not arrive whole: save it again.");
      });
    }
    const body = response.headers.get("content-type") === "application/json" ? await response.json() : {};
    if (response.ok) return body;
    throw new Error(body.error ?? `The explorer could not make the file (error ${response.status}).`);
  }, report);
}
