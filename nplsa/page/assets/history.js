// The charts beside the list: the largest topics over time, the whole feed, and the model's curves.

import { createCurve } from "./charts.js";
import { addListener, getElement, isolateText, render } from "./dom.js";
import { formatNumber } from "./format.js";
import { getPeriodRanges, selectPeriod } from "./period.js";
import { hasPeriod, source, updateView, view } from "./store.js";
import { createTopicLink } from "./topic-elements.js";
import { VolumeChart, createSwatch } from "./volume-chart.js";

const COLOR_COUNT = 8;

// On a real feed the largest topics are a small part of all posts, so each has its own scale.
const topicChart = new VolumeChart("topic-chart", selectPeriod);
const feedChart = new VolumeChart("feed-chart", selectPeriod);
let colorIndexById = new Map();

export async function loadHistory() {
  const query = { groups: view.groups, automated: Boolean(view.automated) };
  const [overall, inPeriod] = await Promise.all([
    source.getHistory(query),
    hasPeriod() && source.getHistory({ ...query, from: view.from, to: view.to }),
  ]);
  return { overall, selected: inPeriod || overall };
}

/** A topic keeps its color for as long as it is in the chart. */
function assignColors(topics) {
  colorIndexById = new Map([...colorIndexById].filter(([id]) => topics.some((topic) => topic.id === id)));
  const usedIndices = new Set(colorIndexById.values());
  const freeIndices = [...Array(COLOR_COUNT).keys()].filter((index) => !usedIndices.has(index));
  for (const { id } of topics) {
    if (!colorIndexById.has(id)) colorIndexById.set(id, freeIndices.shift());
  }
}

export const getTopicColor = (id) =>
  colorIndexById.has(id) ? `var(--series-${colorIndexById.get(id)})` : "var(--muted)";

export function renderHistory({ overall, selected }) {
  const field = view.reposts ? "reach" : "posts";
  const scope = `${view.reposts ? "with" : "without"} reposts and copies`;
  assignColors(selected.topics);
  getElement("reposts").checked = Boolean(view.reposts);
  topicChart.update({
    buckets: selected.feed,
    bucketSeconds: selected.bucket_seconds,
    series: selected.topics.map((topic) =>
      ({ label: topic.label, values: topic[field], color: getTopicColor(topic.id) })),
    formatCaption: (step) => `Posts per ${step}, ${scope}`,
  });
  feedChart.update({
    buckets: overall.feed,
    bucketSeconds: overall.bucket_seconds,
    series: [{ label: "All posts", values: overall.feed.map((bucket) => bucket[field]), color: "var(--feed)" }],
    formatCaption: (step) => `The whole feed, per ${step}${hasPeriod() ? ", with the period and the one before" : ""}`,
    ranges: getPeriodRanges(),
  });
  render("legend", selected.topics.map(({ id, label }) =>
    createTopicLink(id, {}, createSwatch(getTopicColor(id)), isolateText(label))));
  render("curves",
    createCurve(overall.curves, "topic_count", "Active topics", formatNumber),
    createCurve(overall.curves, "diversity", "Diversity", (value) => value.toFixed(3)),
    createCurve(overall.curves, "epsilon", "Epsilon", (value) => value.toFixed(2)));
}

addListener("reposts", "change", ({ target }) => updateView({ reposts: target.checked }));
