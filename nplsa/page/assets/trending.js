// The cards at the top: what is breaking now, or what grew most in the selected period.

import { createSparkline } from "./charts.js";
import { addListener, getElement, html, render } from "./dom.js";
import { formatCount, formatDuration, formatNumber, formatShortTime, parseTime } from "./format.js";
import { hasPeriod, isLive, source, store, updateView, view } from "./store.js";
import { createFlagBadges, createStateBadge, createTopicLink, createWordList, isStateRelevant } from "./topic-elements.js";

const CARD_COUNT = 4;
/** A topic with this burst score is gaining, though too little to be called rising. */
const MIN_GAINING_BURST = 2;

/** Gaining topics and then the largest fill the row, so that the page does not shift when a trend ends. */
export async function loadTrending() {
  const listTopics = (query) => source.listTopics({
    automated: Boolean(view.automated), from: view.from, to: view.to, groups: view.groups,
    limit: CARD_COUNT, ...query,
  });
  const trending = await listTopics({ sort: "trend", trending: !hasPeriod() || null });
  const trendingCount = trending.matches;
  if (hasPeriod()) {
    return { topics: trending.topics.filter((topic) => topic.period_posts > topic.previous_period_posts), trendingCount };
  }
  const topics = [...trending.topics];
  const fillRow = (candidates) => {
    const shownIds = new Set(topics.flatMap(({ id, related = [] }) => [id, ...related]));
    topics.push(...candidates.filter(({ id }) => !shownIds.has(id)).slice(0, CARD_COUNT - topics.length));
  };
  if (topics.length < CARD_COUNT && (isLive() || trendingCount)) {
    fillRow((await listTopics({ sort: "trend" })).topics.filter(({ burst }) => burst >= MIN_GAINING_BURST));
  }
  if (topics.length < CARD_COUNT) {
    const order = isLive() ? { sort: "size" } : { sort: "posts", status: "all" };
    fillRow((await listTopics({ ...order, limit: 2 * CARD_COUNT })).topics);
  }
  return { topics, trendingCount };
}

function formatTiming(topic) {
  if (!topic.first_seen) return null;
  const now = parseTime(store.overview.time);
  if (topic.state === "emerging" && isLive() && !hasPeriod()) {
    return `began ${formatDuration(now - parseTime(topic.first_seen))} ago`;
  }
  return topic.peak_at && `peak ${formatShortTime(parseTime(topic.peak_at), now)}`;
}

function formatVolume(topic) {
  if (topic.period_posts !== undefined) {
    return `${formatCount(topic.period_posts, "post")}, ${formatNumber(topic.previous_period_posts)} before`;
  }
  return formatCount(topic.posts, "post");
}

function createCard(topic) {
  return createTopicLink(topic.id, { class: `card ${topic.state}` },
    html("span", { class: "heading" },
      html("span", { class: "badges" }, isStateRelevant(topic) && createStateBadge(topic), createFlagBadges(topic)),
      html("span", { class: "muted" }, formatTiming(topic))),
    html("span", { class: "about" }, html("strong", { dir: "auto" }, topic.label), createWordList(topic)),
    !hasPeriod() && createSparkline(topic.sparkline),
    html("span", { class: "muted" }, formatVolume(topic)));
}

function getHeading(trendingCount) {
  if (hasPeriod()) return ["Grew most in this period", "Against the period before"];
  const when = isLive() ? "now" : "at the end of the feed";
  if (!trendingCount) return [isLive() ? "Leading topics" : "Largest topics", `Nothing is new or rising ${when}`];
  const filler = trendingCount < CARD_COUNT ? ", then other leading topics" : "";
  return [`Trending ${when}`, `${formatNumber(trendingCount)} new or rising${filler}`];
}

export function renderTrending({ topics, trendingCount }) {
  const [title, note] = getHeading(trendingCount);
  render("trending-title", title);
  render("trending-note", note);
  render("trending", topics.map(createCard));
  getElement("all-trending").hidden = trendingCount <= CARD_COUNT;
  getElement("trending-panel").hidden = !topics.length;
}

addListener("all-trending", "click", () => {
  updateView({ sort: "trend", q: null, status: null });
  getElement("list-title").focus();
});
