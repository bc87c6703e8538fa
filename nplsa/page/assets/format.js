// Formatting of numbers and times. Times are epoch seconds, shown in the browser's time zone.

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;

export const formatNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const formatCompact = new Intl.NumberFormat("en", { notation: "compact" }).format;
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function formatPercent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

export const parseTime = (text) => Date.parse(text) / 1000;
export const toIsoString = (time) => new Date(1000 * time).toISOString().replace(".000", "");
export const getUtcOffset = (time) => -MINUTE * new Date(1000 * time).getTimezoneOffset();

export function createTimeFormat(options) {
  const { format } = new Intl.DateTimeFormat("en-GB", options);
  return (time) => format(1000 * time);
}

const DATE = { day: "numeric", month: "short", year: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
export const formatDate = createTimeFormat(DATE);
export const formatUtcDate = createTimeFormat({ ...DATE, timeZone: "UTC" });
export const formatClock = createTimeFormat(CLOCK);
export const formatDateTime = createTimeFormat({ ...DATE, ...CLOCK });
export const formatDateTimeSeconds = createTimeFormat({ ...DATE, ...CLOCK, second: "2-digit" });
export const formatZonedDateTime = createTimeFormat({ ...DATE, ...CLOCK, timeZoneName: "short" });

/** The clock time if `time` is on the same day as `now`, and otherwise the date. */
export function formatShortTime(time, now) {
  return formatDate(time) === formatDate(now) ? formatClock(time) : formatDate(time);
}

export function formatTimeRange(start, end) {
  const formatEnd = formatDate(start) === formatDate(end) ? formatClock : formatDateTime;
  return `${formatDateTime(start)} to ${formatEnd(end)}`;
}

export function formatDuration(seconds) {
  const units = [[DAY, "day"], [HOUR, "hour"], [MINUTE, "minute"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "second"];
  return formatCount(Math.round(seconds / size), unit);
}
