// One topic in full, in the drawer that the view's `topic` parameter opens.

import { addListener, compactList, createNote, getElement, html, isolateText, render } from "./dom.js";
import {
  formatDateTime, formatNumber, formatCount, formatPercent, formatTimeRange, parseTime,
} from "./format.js";
import { getPeriodRanges } from "./period.js";
import { hasPeriod, source, updateView, view } from "./store.js";
import { renderEditor, resetEditor } from "./topic-editor.js";
import { createFlagBadges, createStateBadge, createTopicLink } from "./topic-elements.js";
import { isActive } from "./topic-state.js";
import { VolumeChart } from "./volume-chart.js";

const MAX_LINEAGE_EVENTS = 20;
const MAX_LATEST_POSTS = 10;
const PAGE_TITLE = document.title;

const drawer = getElement("drawer");
const chart = new VolumeChart("detail-chart");
/** Identifies what the drawer shows, so that another topic starts at the top. */
let shownKey = null;
/** `{fromId, toId}` of the latest request that was redirected. */
let redirect = null;
let requestCount = 0;

function createSection(title, ...content) {
  return html("section", { "data-key": title }, html("h3", {}, title), content);
}

const createTime = (time) => time && html("time", { class: "muted", datetime: time }, formatDateTime(parseTime(time)));

function describeEvent({ kind, topic, other, label, other_label: otherLabel }, ownId) {
  const quoteLabel = (text) => text ? ["“", isolateText(text), "”"] : "an unnamed topic";
  const createReference = (id, text) =>
    text && source.hasTopic(id) ? createTopicLink(id, { isMember: true }, quoteLabel(text)) : quoteLabel(text);
  const isSubject = topic === ownId;
  switch (kind) {
    case "born":
      return "First seen";
    case "published":
      return ["Published as ", quoteLabel(label)];
    case "split":
      return isSubject
        ? ["Split from ", createReference(other, otherLabel)]
        : [createReference(topic, label), " split off"];
    case "merged":
      return isSubject ? ["Merged into ", createReference(other, otherLabel)] : ["Took in ", quoteLabel(label)];
    case "rising":
      return "Began to rise";
    default:
      return "Retired";
  }
}

function createFacts(topic) {
  const facts = compactList([
    topic.period_posts !== undefined && [
      { name: "in the period", value: formatNumber(topic.period_posts) },
      { name: "in the one before", value: formatNumber(topic.previous_period_posts) },
    ],
    { name: "posts", value: formatNumber(topic.posts) },
    { name: "with reposts", value: formatNumber(topic.reach) },
    topic.authors > 0 && { name: "authors, about", value: formatNumber(topic.authors) },
    isActive(topic) && !hasPeriod() && { name: "of recent posts", value: formatPercent(topic.share) },
  ]);
  return html("div", { class: "facts" },
    facts.map(({ name, value }) => html("div", {}, html("strong", {}, value), createNote(name))));
}

function createSummary(topic) {
  const relation = topic.members ? "is in this group" : "was merged into this topic";
  return [
    html("h2", { id: "detail-title", dir: "auto" }, topic.label),
    html("p", { class: "badges muted" },
      createStateBadge(topic), createFlagBadges(topic), !topic.members && `Topic ${topic.id}`),
    topic.first_seen && createNote(
      formatTimeRange(parseTime(topic.first_seen), parseTime(topic.last_seen)),
      topic.peak_at && ` · peak ${formatDateTime(parseTime(topic.peak_at))}`),
    redirect?.toId === topic.id && html("p", { class: "notice" }, `Topic ${redirect.fromId} ${relation}.`),
    createFacts(topic),
  ];
}

function createPost({ id, text, created_at: time }) {
  return html("div", { class: "post", "data-key": id ?? text },
    html("blockquote", { dir: "auto" }, text), createTime(time));
}

function createWeights(words) {
  const maxWeight = Math.max(...words.map(({ weight }) => weight));
  return html("ul", { class: "weights" }, words.map(({ word, weight }) => html("li",
    { "data-key": word, title: formatPercent(weight), style: `--fill:${100 * weight / maxWeight}%` },
    isolateText(word))));
}

function createMember({ id, label, posts }) {
  return html("li", { "data-key": id },
    source.hasTopic(id) ? createTopicLink(id, { isMember: true }, isolateText(label)) : isolateText(label),
    html("span", { class: "muted" }, formatCount(posts, "post")));
}

function createSections(topic, latestPosts) {
  const { id, words, hashtags, examples, lineage, member_topics: members } = topic;
  return [
    members && createSection("Topics in this group",
      html("ul", { id: "members", class: "entries" }, members.map(createMember))),
    examples.length > 0 && createSection("Typical posts", examples.map(createPost)),
    createSection("Words", createWeights(words)),
    hashtags.length > 0 && createSection("Hashtags", html("ul", { class: "tags" },
      hashtags.map((tag) => html("li", { "data-key": tag, dir: "auto" }, `#${tag}`)))),
    latestPosts.length > 0 && createSection("Latest posts", latestPosts.map(createPost)),
    !members && lineage.length > 0 && createSection("Lineage", html("ol", { id: "lineage", class: "entries" },
      lineage.slice(-MAX_LINEAGE_EVENTS).map((event) =>
        html("li", {}, html("span", {}, describeEvent(event, id)), createTime(event.time))))),
  ];
}

function openDrawer({ title, summary, sections = [], topic = null }) {
  const key = `${view.topic} ${Boolean(topic?.members)}`;
  const isAnotherTopic = key !== shownKey;
  shownKey = key;
  if (isAnotherTopic) {
    for (const id of ["detail-summary", "detail-sections"]) getElement(id).replaceChildren();
    resetEditor();
  }
  document.title = `${title} · ${PAGE_TITLE}`;
  render("detail-summary", summary);
  render("detail-sections", sections);
  renderEditor(topic);
  getElement("detail-chart").hidden = !topic;
  if (!drawer.open) drawer.showModal();
  if (isAnotherTopic) {
    getElement("close").focus();
    drawer.scrollTop = 0;
  }
}

export function closeDrawer() {
  shownKey = null;
  document.title = PAGE_TITLE;
  drawer.close();
}

function renderTopic(topic, latestPosts) {
  const field = view.reposts ? "reach" : "posts";
  chart.update({
    buckets: topic.history,
    series: [{ label: "Posts", values: topic.history.map((bucket) => bucket[field]), color: "var(--accent)" }],
    formatCaption: (step) => `Posts per ${step}, ${view.reposts ? "with" : "without"} reposts and copies`,
    ranges: getPeriodRanges(),
  });
  openDrawer({ title: topic.label, summary: createSummary(topic), sections: createSections(topic, latestPosts), topic });
}

export async function refreshDetail() {
  const requestNumber = ++requestCount;
  if (view.topic === null) return closeDrawer();
  const id = Number(view.topic);
  // An empty `like` turns off the service's default granularity.
  const granularity = view.member ? { like: "" } : { groups: view.groups };
  try {
    const [topic, latestPosts] = await Promise.all([
      source.getTopic(id, { ...granularity, from: view.from, to: view.to }),
      source.getLatestPosts(id, { ...granularity, limit: MAX_LATEST_POSTS }),
    ]);
    if (requestNumber !== requestCount) return;
    if (topic.id === id) return renderTopic(topic, latestPosts);
    redirect = { fromId: id, toId: topic.id };
    updateView({ topic: topic.id }, { replace: true });
  } catch (error) {
    if (error.status !== 404) throw error;
    if (requestNumber !== requestCount) return;
    const title = "No such topic";
    openDrawer({ title, summary: [html("h2", { id: "detail-title" }, title), createNote(error.message)] });
  }
}

function closeDetail() {
  redirect = null;
  updateView({ topic: null, member: null });
}

addListener("close", "click", closeDetail);
addListener("drawer", "cancel", closeDetail);
addListener("drawer", "mousedown", ({ target }) => target === drawer && closeDetail());
