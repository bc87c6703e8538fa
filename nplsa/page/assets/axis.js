// Horizontal axes. An axis is `{start, end, isDated}`, in epoch seconds or else in post positions.

import { html } from "./dom.js";
import { DAY, HOUR, MINUTE, createTimeFormat, formatClock, formatCompact, getUtcOffset } from "./format.js";

const MAX_TICKS = 6;
const NEAR_END_PERCENT = 96;
const MONTH = 30.5 * DAY;
const TICK_SECONDS = [
  1, 5, 10, 30,
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7, 14].map((count) => count * DAY),
];
const TICK_MONTHS = [1, 2, 3, 4, 6, 12, 24, 60, 120, 1200, 24000];

const formatSeconds = createTimeFormat({ timeStyle: "medium" });
const formatDay = createTimeFormat({ day: "numeric", month: "short" });
const formatMonth = createTimeFormat({ month: "short", year: "numeric" });

/** The offset of `value` along `axis`, in percent, clamped to the axis. */
export function toPercent({ start, end }, value) {
  return 100 * Math.min(Math.max((value - start) / (end - start || 1), 0), 1);
}

/** The smallest of `factors` times a power of ten that is at least `value`, and at least 1. */
export function roundUp(value, factors) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * factors.find((factor) => factor * power >= value);
}

function listMultiples(start, end, interval) {
  const first = Math.ceil(start / interval);
  const length = Math.floor(end / interval) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * interval);
}

function getMonthTicks(start, end) {
  const toMonth = (date) => 12 * date.getFullYear() + date.getMonth();
  const interval = TICK_MONTHS.find((count) => count * MONTH * MAX_TICKS >= end - start);
  const months = listMultiples(toMonth(new Date(1000 * start)) + 1, toMonth(new Date(1000 * end)), interval);
  return months.map((month) => {
    const value = new Date(Math.floor(month / 12), month % 12) / 1000;
    return { value, label: formatMonth(value) };
  });
}

function getTicks({ start, end, isDated }) {
  const minInterval = (end - start) / MAX_TICKS;
  if (!isDated) {
    const positions = listMultiples(start, end, roundUp(minInterval, [1, 2, 5, 10]));
    return positions.map((value) => ({ value, label: `post ${formatCompact(value)}` }));
  }
  const interval = TICK_SECONDS.find((seconds) => seconds >= minInterval);
  if (!interval) return getMonthTicks(start, end);
  const offset = getUtcOffset(start);
  return listMultiples(start + offset, end + offset, interval).map((localTime) => {
    const value = localTime - getUtcOffset(localTime - offset);
    const format = localTime % DAY === 0 ? formatDay : interval < MINUTE ? formatSeconds : formatClock;
    return { value, label: format(value) };
  });
}

export function createAxis(axis) {
  return html("div", { class: "axis", "aria-hidden": true }, getTicks(axis).map(({ value, label }) => {
    const offset = toPercent(axis, value);
    const style = `--offset:${offset}%`;
    return [html("i", { style }), html("span", { style, class: offset > NEAR_END_PERCENT ? "near-end" : "" }, label)];
  }));
}
