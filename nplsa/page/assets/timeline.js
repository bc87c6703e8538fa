// The timeline: when each of the listed topics began, peaked and ended.

import { createAxis, toPercent } from "./axis.js";
import { getElement, html, isolateText, render } from "./dom.js";
import { formatDateTime, formatTimeRange, parseTime } from "./format.js";
import { getTopicColor } from "./history.js";
import { getPeriod } from "./period.js";
import { store } from "./store.js";
import { createTopicLink } from "./topic-elements.js";

function createSpan({ topic, start, peak, end }, axis) {
  const left = toPercent(axis, start);
  const description = `${formatTimeRange(start, end)}, peak ${formatDateTime(peak)}`;
  return createTopicLink(topic.id, { title: description, style: `--tone:${getTopicColor(topic.id)}` },
    isolateText(topic.label),
    html("span", { class: "track", role: "img", "aria-label": description },
      html("i", { class: "duration", style: `left:${left}%;width:${toPercent(axis, end) - left}%` }),
      peak >= axis.start && peak <= axis.end
        && html("i", { class: "marker", style: `left:${toPercent(axis, peak)}%` })));
}

export function renderTimeline() {
  const spans = store.overview.topics.filter((topic) => topic.peak_at).map((topic) => ({
    topic,
    start: parseTime(topic.first_seen),
    peak: parseTime(topic.peak_at),
    end: parseTime(topic.last_seen),
  })).sort((first, second) => first.peak - second.peak);
  getElement("timeline-panel").hidden = !spans.length;
  if (!spans.length) return;
  const range = getPeriod() ?? {
    start: Math.min(...spans.map(({ start, peak }) => Math.min(start, peak))),
    end: Math.max(...spans.map(({ end, peak }) => Math.max(end, peak))),
  };
  const axis = { start: range.start, end: range.end, isDated: true };
  render("timeline", spans.map((span) => createSpan(span, axis)), createAxis(axis));
}
