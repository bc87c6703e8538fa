// The list of topics, with its search, filters, granularity and downloads.

import { createSparkline } from "./charts.js";
import { addListener, compactList, createNote, getElement, html, render, setValue } from "./dom.js";
import { formatCount, formatNumber, formatPercent, formatShortTime, parseTime } from "./format.js";
import { PAGE_SIZE, getListQuery, hasPeriod, source, store, updateView, view } from "./store.js";
import { createFlagBadges, createStateBadge, createTopicLink, createWordList, isStateRelevant } from "./topic-elements.js";
import { isActive } from "./topic-state.js";

const GROUP_COUNTS = [2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500];
const SEARCH_DEBOUNCE_MS = 150;
const DOWNLOAD_URL_LIFETIME_MS = 60000;

const getGroupCounts = () => GROUP_COUNTS.filter((count) => count < store.overview.ungrouped_count);

export const loadTopics = () => source.listTopics({ ...getListQuery(), limit: store.rowLimit });

/** The figure that the list is ordered by, and a line that explains or complements it. */
function formatAmounts(topic, sort) {
  if (sort === "reach") return [formatNumber(topic.period_reach ?? topic.reach), "with reposts"];
  if (topic.period_posts !== undefined) {
    return [formatNumber(topic.period_posts), `${formatNumber(topic.previous_period_posts)} before`];
  }
  if (sort === "size" && isActive(topic)) return [formatPercent(topic.share), formatCount(topic.posts, "post")];
  return [formatNumber(topic.posts), topic.posts === 1 ? "post" : "posts"];
}

function createActivity(topic) {
  if (!topic.peak_at || (isActive(topic) && isStateRelevant(topic))) return createSparkline(topic.sparkline);
  const peak = formatShortTime(parseTime(topic.peak_at), parseTime(store.overview.time));
  return html("span", { class: "peak muted" }, `peak ${peak}`);
}

function createRow(topic, sort) {
  const [amount, note] = formatAmounts(topic, sort);
  return createTopicLink(topic.id, { class: `row ${topic.state}`, isMember: topic.hidden },
    html("span", { class: "about" },
      html("span", { class: "name" },
        html("strong", { dir: "auto", title: topic.label }, topic.label),
        topic.state !== "steady" && isStateRelevant(topic) && createStateBadge(topic),
        createFlagBadges(topic)),
      createWordList(topic)),
    createActivity(topic),
    html("span", { class: "amount" }, html("b", {}, amount), html("span", { class: "muted" }, note)));
}

function formatSummary({ sort, q }) {
  return compactList([
    formatCount(store.overview.matches, view.groups ? "row" : "topic") + (q ? " found" : ""),
    hasPeriod() && "posts in the period and in the one before",
    sort === "size" && "share of recent posts",
  ]).join(" · ");
}

export function renderListControls() {
  const query = getListQuery();
  setValue("sort", query.sort);
  setValue("filter", query.hidden ? "hidden" : query.status ?? "all");
  getElement("sort").querySelector("[value=size]").disabled = hasPeriod();
  getElement("automated").checked = query.automated;
  getElement("automated").disabled = Boolean(view.q || query.hidden);
}

function renderGranularity() {
  const groupCounts = getGroupCounts();
  const slider = getElement("level");
  const index = groupCounts.findIndex((count) => count >= Number(view.groups ?? Infinity));
  slider.max = groupCounts.length;
  if (!slider.matches(":active")) slider.value = index < 0 ? groupCounts.length : index;
  slider.setAttribute("aria-valuetext", view.groups ? `${view.groups} groups` : "not grouped");
  getElement("granularity").hidden = !groupCounts.length && !view.groups;
}

let focusIndex = null;

export function renderTopicList() {
  const { topics, matches } = store.overview;
  const query = getListQuery();
  render("matches", formatSummary(query));
  render("topics", topics.length
    ? topics.map((topic) => createRow(topic, query.sort))
    : createNote(query.q ? "No topic matches this search." : "No topic matches these filters."));
  getElement("more").hidden = matches <= topics.length;
  if (focusIndex !== null) getElement("topics").children[focusIndex]?.focus();
  focusIndex = null;
  renderGranularity();
}

async function downloadCsv(name) {
  try {
    const href = URL.createObjectURL(await source.getCsv(name, getListQuery()));
    html("a", { href, download: `nplsa-${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
    render("download-error");
  } catch (error) {
    render("download-error", `The download failed: ${error.message}`);
  }
}

/** `refresh` reloads the page's data. */
export function bindListControls(refresh) {
  let searchTimer;
  const applySearch = () => updateView({ q: getElement("search").value }, { replace: Boolean(view.q) });
  addListener("search", "input", () => {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(applySearch, SEARCH_DEBOUNCE_MS);
  });
  addListener("sort", "change", ({ target }) => updateView({ sort: target.value }));
  addListener("filter", "change", ({ target }) => updateView({ status: target.value }));
  addListener("automated", "change", ({ target }) => updateView({ automated: target.checked }));
  addListener("level", "change", ({ target }) => updateView({ groups: getGroupCounts()[target.value] }));
  addListener("download-topics", "click", () => downloadCsv("topics"));
  addListener("download-series", "click", () => downloadCsv("series"));
  addListener("more", "click", () => {
    focusIndex = store.overview.topics.length;
    store.rowLimit += 2 * PAGE_SIZE;
    refresh();
  });
  getElement("filter").querySelector("[value=hidden]").hidden = source.isReport;
}
