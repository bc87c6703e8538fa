// A stacked bar chart whose values can be read, and whose buckets selected, by pointer or keyboard.

import { createAxis, roundUp, toPercent } from "./axis.js";
import { PLOT_SIZE, buildBarPath, createPlot } from "./charts.js";
import { addListener, createNote, getElement, html, isolateText, render, svg } from "./dom.js";
import {
  DAY, MINUTE, formatCompact, formatDateTime, formatDateTimeSeconds, formatDuration, formatNumber,
  formatUtcDate, parseTime, sum,
} from "./format.js";

/** Each has a round half, which is the middle tick. */
const SCALE_FACTORS = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];
const MIN_SCALE = 10;

export const createSwatch = (color) => html("i", { class: "swatch", style: `background:${color}` });

function buildAxis(buckets, bucketSeconds) {
  const isDated = Boolean(buckets[0].time);
  const [start, second] = buckets.map(({ time, position }) => isDated ? parseTime(time) : position);
  const step = second - start || bucketSeconds || 1;
  return { start, end: start + step * buckets.length, step, isDated };
}

function formatBucket({ start, step, isDated }, index) {
  const value = start + step * index;
  if (!isDated) return `From post ${formatNumber(value)}`;
  if (step >= DAY) return `${step > DAY ? "From " : ""}${formatUtcDate(value)}`;
  return step < MINUTE ? formatDateTimeSeconds(value) : formatDateTime(value);
}

function formatStep({ step, isDated }) {
  return isDated ? formatDuration(step).replace(/^1 /, "") : `${formatNumber(step)} of the feed`;
}

export class VolumeChart {
  #id;
  #onSelect;
  #data = null;
  #axis = null;
  /** The index of the bucket whose values are shown, and of the one where a selection began. */
  #cursor = null;
  #anchor = null;

  /** Draw in the element with `id`. `onSelect(start, end)` receives a selected period. */
  constructor(id, onSelect = null) {
    this.#id = id;
    this.#onSelect = onSelect;
    addListener(id, "pointerdown", (event) => this.#handlePointerDown(event));
    addListener(id, "pointermove", (event) => this.#handlePointerMove(event));
    addListener(id, "pointerup", (event) => this.#handlePointerUp(event));
    addListener(id, "pointerleave", ({ pointerType }) => pointerType === "mouse" && this.#moveCursor(null));
    addListener(id, "pointercancel", () => this.#moveCursor(null));
    addListener(id, "focusout", () => this.#moveCursor(null));
    addListener(id, "keydown", (event) => this.#handleKey(event));
  }

  /**
   * `data` has `buckets` (as in /history), `series` of `{label, values, color}` stacked from the
   * first up, and `formatCaption(step)`; optionally `bucketSeconds`, and `ranges` of
   * `{start, end, className}` to shade.
   */
  update(data) {
    this.#data = data;
    this.#axis = data.buckets.length ? buildAxis(data.buckets, data.bucketSeconds) : null;
    if (this.#cursor >= data.buckets.length || this.#anchor >= data.buckets.length) {
      this.#cursor = null;
      this.#anchor = null;
    }
    this.#render();
  }

  get #isSelectable() {
    return Boolean(this.#onSelect) && this.#axis.isDated;
  }

  #moveCursor(cursor, anchor = null) {
    if (cursor === this.#cursor && anchor === this.#anchor) return;
    this.#cursor = cursor;
    this.#anchor = anchor;
    this.#render();
  }

  #clampIndex(index) {
    return Math.min(Math.max(index, 0), this.#data.buckets.length - 1);
  }

  #getIndexAt({ clientX }) {
    const { left, width } = getElement(this.#id).querySelector(".plot").getBoundingClientRect();
    return this.#clampIndex(Math.floor(this.#data.buckets.length * (clientX - left) / width));
  }

  #getSelection() {
    const { start, step } = this.#axis;
    const indices = [this.#cursor, this.#anchor ?? this.#cursor];
    return { start: start + step * Math.min(...indices), end: start + step * (Math.max(...indices) + 1) };
  }

  #commitSelection() {
    const { start, end } = this.#getSelection();
    this.#moveCursor(null);
    this.#onSelect(start, end);
  }

  #handlePointerDown(event) {
    const plot = event.target.closest(".plot");
    if (!plot || event.button !== 0) return;
    plot.setPointerCapture(event.pointerId);
    plot.focus({ preventScroll: true });
    const index = this.#getIndexAt(event);
    this.#moveCursor(index, this.#isSelectable ? index : null);
  }

  #handlePointerMove(event) {
    const index = event.target.closest(".plot") ? this.#getIndexAt(event) : null;
    this.#moveCursor(index, index !== null && event.buttons ? this.#anchor : null);
  }

  /** A tap only shows a bucket's values, because a touch screen has no hover. */
  #handlePointerUp({ pointerType }) {
    if (this.#anchor === null) return;
    if (pointerType === "mouse" || this.#anchor !== this.#cursor) this.#commitSelection();
    else this.#moveCursor(this.#cursor);
  }

  #handleKey(event) {
    if (event.key === "Enter" && this.#cursor !== null && this.#isSelectable) this.#commitSelection();
    const cursor = this.#cursor ?? this.#data.buckets.length;
    const target = { ArrowLeft: cursor - 1, ArrowRight: cursor + 1, Home: 0, End: Infinity }[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    const isExtending = event.shiftKey && this.#isSelectable;
    this.#moveCursor(this.#clampIndex(target), isExtending ? this.#anchor ?? this.#cursor : null);
  }

  #getReadings(index) {
    const { series } = this.#data;
    return series.filter(({ values }) => values[index] > 0 || series.length === 1).toReversed();
  }

  #createTooltip() {
    const index = this.#cursor;
    const side = 2 * index < this.#data.buckets.length ? "right" : "left";
    return html("div", { class: "tooltip", style: `${side}:0` },
      html("strong", {}, formatBucket(this.#axis, index)),
      this.#getReadings(index).map(({ label, values, color }) =>
        html("p", {}, createSwatch(color), isolateText(label), html("b", {}, formatNumber(values[index])))));
  }

  #getSliderAttributes(caption) {
    const lastIndex = this.#data.buckets.length - 1;
    const index = this.#cursor ?? lastIndex;
    const readings = this.#getReadings(index).map(({ label, values }) => `${label} ${formatNumber(values[index])}`);
    const help = this.#isSelectable ? ". Shift and the arrow keys select a period, and Enter opens it" : "";
    return {
      role: "slider",
      tabindex: 0,
      "aria-label": caption + help,
      "aria-valuemin": 0,
      "aria-valuemax": lastIndex,
      "aria-valuenow": index,
      "aria-valuetext": [formatBucket(this.#axis, index), ...readings].join(", "),
    };
  }

  #createRange({ start, end, className }) {
    const left = toPercent(this.#axis, start);
    const width = toPercent(this.#axis, end) - left;
    return width > 0 && html("div", {
      class: `range ${className}`, "data-key": className, style: `left:${left}%;width:${width}%`,
    });
  }

  #render() {
    if (!this.#axis) return render(this.#id, createNote("No posts in this period."));
    const { buckets, series, formatCaption, ranges = [] } = this.#data;
    const stackSeries = (count) =>
      buckets.map((_, index) => sum(series.slice(0, count).map(({ values }) => values[index])));
    const maxValue = roundUp(Math.max(MIN_SCALE, ...stackSeries(series.length)), SCALE_FACTORS);
    const layers = series.map(({ values, color }, index) =>
      svg("path", { d: buildBarPath(values, maxValue, stackSeries(index)), style: `fill:${color}` }));
    const gridLines = svg("path", { class: "grid", d: `M0 0H${PLOT_SIZE}M0 ${PLOT_SIZE / 2}H${PLOT_SIZE}` });
    const caption = formatCaption(formatStep(this.#axis));
    const hasCursor = this.#cursor !== null;
    render(this.#id, html("figure", {},
      html("figcaption", { class: "muted" }, caption),
      html("div", { class: "scale", "aria-hidden": true },
        [maxValue, maxValue / 2, 0].map((tick) => html("span", {}, formatCompact(tick)))),
      html("div", { class: "plot", ...this.#getSliderAttributes(caption) },
        createPlot("volume", gridLines, layers),
        ranges.map((range) => this.#createRange(range)),
        hasCursor && this.#createRange({ ...this.#getSelection(), className: "cursor" }),
        hasCursor && this.#createTooltip()),
      createAxis(this.#axis)));
  }
}
