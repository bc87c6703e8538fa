// Chart primitives. Each plot is a square that the style sheet stretches; its labels are HTML.

import { createNote, html, svg } from "./dom.js";
import { parseTime } from "./format.js";

export const PLOT_SIZE = 100;

export function createPlot(className, ...marks) {
  const viewBox = `0 0 ${PLOT_SIZE} ${PLOT_SIZE}`;
  return svg("svg", { class: className, viewBox, preserveAspectRatio: "none", "aria-hidden": true }, marks);
}

/** Path data for one bar for each of `values`, standing on `baselines`. */
export function buildBarPath(values, maxValue, baselines = []) {
  const width = PLOT_SIZE / values.length;
  const scale = PLOT_SIZE / maxValue;
  return values.map((value, index) => {
    const left = (index + 0.08) * width;
    const bottom = PLOT_SIZE - (baselines[index] ?? 0) * scale;
    return value > 0 ? `M${left} ${bottom}v${-value * scale}h${0.84 * width}V${bottom}z` : "";
  }).join("");
}

export function createSparkline(values) {
  return createPlot("sparkline", svg("path", { d: buildBarPath(values, Math.max(1, ...values)) }));
}

/** A line chart of `field` in `samples`, by time where the feed has times. */
export function createCurve(samples, field, label, formatValue) {
  const values = samples.map((sample) => sample[field]);
  const maxValue = Math.max(...values);
  const offsets = samples.map(({ time }, index) =>
    time ? parseTime(time) - parseTime(samples[0].time) : index);
  const points = values.map((value, index) => [
    PLOT_SIZE * offsets[index] / (offsets.at(-1) || 1),
    PLOT_SIZE * (1 - value / (maxValue || 1)),
  ]);
  return html("div", {},
    createNote(label),
    html("strong", {}, formatValue(values.at(-1))),
    createPlot("curve", svg("polyline", { points: points.join(" ") })),
    createNote(`${formatValue(Math.min(...values))} to ${formatValue(maxValue)}`));
}
