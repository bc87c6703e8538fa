// The period picker.

import { addListener, getElement, render, setValue } from "./dom.js";
import { formatTimeRange, getUtcOffset, parseTime, toIsoString } from "./format.js";
import { hasPeriod, store, updateView, view } from "./store.js";

const BOUNDS = ["from", "to"];

export function selectPeriod(start, end) {
  updateView({ from: toIsoString(start), to: end === null ? null : toIsoString(end) });
}

/** The period as the source resolved it, in epoch seconds, or null. */
export function getPeriod() {
  const period = store.overview?.period;
  return period && {
    previousStart: parseTime(period.previous_from),
    start: parseTime(period.from),
    end: parseTime(period.to),
  };
}

/** The period and the one before it, as ranges for a `VolumeChart` to shade. */
export function getPeriodRanges() {
  const period = getPeriod();
  if (!period) return [];
  return [
    { start: period.previousStart, end: period.start, className: "previous" },
    { start: period.start, end: period.end, className: "selected" },
  ];
}

function toInputValue(isoTime) {
  const time = parseTime(isoTime);
  return toIsoString(time + getUtcOffset(time)).slice(0, "YYYY-MM-DDTHH:MM".length);
}

/** An unset bound shows the feed's, so that its calendar opens there and one field can be edited. */
function renderBound(bound) {
  const time = view[bound] ?? store.overview?.[bound === "from" ? "first_time" : "time"];
  setValue(bound, time ? toInputValue(time) : "");
  getElement(bound).classList.toggle("unset", !view[bound]);
}

export function renderPeriodInputs() {
  BOUNDS.forEach(renderBound);
  setValue("preset", hasPeriod() ? "custom" : "all");
}

export function renderPeriod() {
  const period = getPeriod();
  getElement("period").hidden = !store.overview.time && !hasPeriod();
  BOUNDS.filter((bound) => bound !== document.activeElement.id).forEach(renderBound);
  for (const id of ["earlier", "later"]) getElement(id).disabled = !period;
  render("period-note", period
    ? `Compared with ${formatTimeRange(period.previousStart, period.start)}`
    : "Or drag across the chart");
}

function shiftPeriod(direction) {
  const { start, end } = getPeriod();
  const offset = direction * (end - start);
  selectPeriod(start + offset, end + offset);
}

for (const bound of BOUNDS) {
  addListener(bound, "change", ({ target }) => {
    // While a year is being typed, the input reports 0002, 0020 and so on, which are below its minimum.
    if (!target.validity.valid) return;
    updateView({ [bound]: target.value ? toIsoString(parseTime(target.value)) : null });
  });
}
addListener("preset", "change", ({ target }) => {
  if (target.value === "all") updateView({ from: null, to: null });
  else selectPeriod(parseTime(store.overview.time) - Number(target.value), null);
});
addListener("earlier", "click", () => shiftPeriod(-1));
addListener("later", "click", () => shiftPeriod(1));
