/** Line plots. Everything is placed in per cent, so text keeps its size on a projector and on a phone. */

import { h, range, svg } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { plain } from "../concepts/lib/axes.js";
import { described } from "./bars.js";

/**
 * @typedef {{title?: string, unit?: string, log?: boolean, percent?: boolean}} Axis
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {string} tone
 * @property {number[][]} points  Each is [across, up].
 * @property {{x: number, value: number, name: string}[]} [own]  The user's single runs.
 *
 * @typedef {{name?: string, title: string, across: Axis, up: Axis, series: Series[], labelled?: boolean}} Plot
 */

const MOST_STEPS = 5; // between the ticks of a linear axis
const LEAST_ON_A_LOG_AXIS = 1e-4; // one test digit

/**
 * @param {Plot} plot
 * @returns {{element: HTMLElement, pointAt: (value: number) => void}} `pointAt` puts a marker on each curve.
 */
export function linePlot({ title, across, up, series, labelled }) {
  const all = series.flatMap(({ points, own = [] }) => [...points, ...own.map((run) => [run.x, run.value])]);
  const [xs, ys] = [0, 1].map((axis) => all.map((point) => point[axis]));
  const [low, high] = [Math.min(...xs), Math.max(...xs)];
  const xTicks = across.log ? series[0].points.map(([x]) => x) : linearTicks(low, high);
  const yTicks = up.log ? logTicks(Math.min(...ys), Math.max(...ys)) : linearTicks(0, Math.max(...ys) || 1);
  const [alongX, alongY] = [scale(across, low, high), scale(up, yTicks[0], yTicks.at(-1))];
  const x = (/** @type {number} */ value) => percent(alongX(value));
  const y = (/** @type {number} */ value) => percent(1 - alongY(value));

  /** @param {Series} line */
  function curve({ name, tone, points, own = [] }) {
    const tell = (/** @type {string} */ who, /** @type {number[]} */ [at, value]) =>
      described(`${who} at ${label(across, at)}: ${up.percent ? percent(value) : value.toPrecision(3)}`);
    const isHighest = (/** @type {number} */ at) =>
      points === series.reduce((top, line) => (line.points[at]?.[1] > top.points[at][1] ? line : top)).points;
    return svg(
      "g",
      { "data-tone": tone },
      points.slice(1).map(([x2, y2], at) => {
        const [x1, y1] = points[at];
        return svg("line", { x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
      }),
      points.map((point) => svg("circle", { cx: x(point[0]), cy: y(point[1]), ...tell(name, point) })),
      labelled &&
        points.map(([across, value], at) =>
          svg(
            "text",
            { class: "value", x: x(across), y: y(value), dx: at ? 0 : 34, dy: isHighest(at) ? -18 : 22 },
            percent(value, value < 0.1 ? 2 : 1),
          ),
        ),
      own.map((run) =>
        svg(
          "svg",
          { x: x(run.x), y: y(run.value) },
          svg("path", { class: "own", d: "M0-11 11 0 0 11-11 0z", ...tell(run.name, [run.x, run.value]) }),
        ),
      ),
    );
  }

  const marker = svg("g", { class: "marker" });
  const frame = svg(
    "svg",
    {},
    xTicks
      .filter((tick) => tick >= low && tick <= high)
      .flatMap((tick) => [
        svg("line", { class: "grid", x1: x(tick), x2: x(tick), y2: "100%" }),
        svg("text", { x: x(tick), y: "100%", dy: 16 }, label(across, tick)),
      ]),
    yTicks.flatMap((tick) => [
      svg("line", { class: "grid", y1: y(tick), y2: y(tick), x2: "100%" }),
      svg("text", { class: "up", y: y(tick), dx: -8 }, label(up, tick)),
    ]),
    series.map(curve),
    marker,
  );
  return {
    element: h(
      "figure.plot",
      { "aria-label": title },
      h("h2", {}, title),
      h("div.frame", {}, frame),
      across.title && h("figcaption", {}, across.title),
    ),
    pointAt(value) {
      marker.replaceChildren(
        svg("line", { x1: x(value), x2: x(value), y2: "100%" }),
        ...series.map(({ tone, points }) =>
          svg("circle", { "data-tone": tone, cx: x(value), cy: y(heightAt(points, value)) }),
        ),
      );
    },
  };
}

/**
 * @param {Plot} plot
 * @returns {HTMLElement}
 */
export function legend({ series }) {
  return h(
    "p.legend",
    {},
    series.map(({ name, tone }) => h("strong", { "data-tone": tone }, name)),
  );
}

/**
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 * @returns {(value: number) => number} From 0 to 1.
 */
function scale({ log }, low, high) {
  const bend = (/** @type {number} */ value) =>
    log ? Math.log(Math.max(value, LEAST_ON_A_LOG_AXIS)) : value;
  return (value) => (bend(value) - bend(low)) / (bend(high) - bend(low));
}

/**
 * @param {Axis} axis
 * @param {number} value
 */
function label(axis, value) {
  if (axis.percent) return plain(100 * value, "%");
  return value >= 1000 ? whole(value) : plain(value, axis.unit);
}

/**
 * @param {number} firstPower
 * @param {number} decades
 * @returns {number[]} 1, 2, 5, 10, 20, … times ten to `firstPower`.
 */
function roundNumbers(firstPower, decades) {
  return range(decades).flatMap((decade) =>
    [1, 2, 5].map((lead) => Number(`${lead}e${firstPower + decade}`)),
  );
}

/**
 * @param {number} low
 * @param {number} high
 * @returns {number[]} Round numbers that reach from `low` to `high`, or just beyond.
 */
function linearTicks(low, high) {
  const least = (high - low) / MOST_STEPS;
  const step = roundNumbers(Math.floor(Math.log10(least)), 2).find((size) => size >= least);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return range(last - first + 1).map((at) => (first + at) * step);
}

/**
 * @param {number} low  A share.
 * @param {number} high
 * @returns {number[]}
 */
function logTicks(low, high) {
  const ticks = roundNumbers(Math.log10(LEAST_ON_A_LOG_AXIS), 5);
  // A little room below, for the lowest value's label.
  const first = ticks.findLastIndex((tick) => 1.2 * tick <= low);
  return ticks.slice(Math.max(0, first), ticks.findIndex((tick) => tick >= high) + 1);
}

/**
 * @param {number[][]} points
 * @param {number} value
 * @returns {number} The height of the line between them.
 */
function heightAt(points, value) {
  const after = Math.min(points.length - 1, points.findLastIndex(([x]) => x <= value) + 1) || 1;
  const [[x1, y1], [x2, y2]] = [points[after - 1], points[after]];
  return y1 + ((y2 - y1) * (value - x1)) / (x2 - x1);
}
