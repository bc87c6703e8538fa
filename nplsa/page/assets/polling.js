// Loading the data, keeping it current, and reporting when it is not.

import { HttpError } from "./api-client.js";
import { compactList, createNote, getElement, html, render } from "./dom.js";
import { formatCount, formatNumber, formatZonedDateTime, parseTime, sum } from "./format.js";
import { loadHistory, renderHistory } from "./history.js";
import { renderPeriod } from "./period.js";
import { isLive, source, store, view } from "./store.js";
import { renderTimeline } from "./timeline.js";
import { closeDrawer, refreshDetail } from "./topic-detail.js";
import { loadTopics, renderListControls, renderTopicList } from "./topic-list.js";
import { loadTrending, renderTrending } from "./trending.js";

const POLL_INTERVAL_MS = 2000;
/** After a slow refresh, the next waits this many times its duration, which spares the service. */
const POLL_BACKOFF_FACTOR = 3;
const MAX_POLL_INTERVAL_MS = 15000;
const HISTORY_MAX_AGE_MS = 10000;

let pollTimer;
let refreshCount = 0;
let cachedHistory = null;

const hasTopics = (overview) =>
  Boolean(overview) && overview.topic_count + overview.inactive_count + overview.hidden_count > 0;

export function renderStatus(status, notices = []) {
  render("status", status);
  document.body.dataset.status = status;
  render("notices", notices.map((text) => html("p", { class: "notice" }, text)));
}

function showLogin() {
  renderStatus("Locked");
  render("login-note", source.token ? "That token was refused." : "It is kept in this tab until you close it.");
  source.token = "";
  closeDrawer();
  for (const id of ["dashboard", "warm-up"]) getElement(id).hidden = true;
  getElement("login").hidden = false;
  getElement("token").focus();
}

function renderTotals({ documents, time, topic_count: activeCount, inactive_count: inactiveCount }) {
  const skippedCount = sum(Object.values(documents.skipped));
  render("totals", compactList([
    formatCount(documents.consumed, "post"),
    skippedCount > 0 && `${formatNumber(skippedCount)} skipped`,
    formatCount(activeCount, view.groups ? "active group" : "active topic"),
    inactiveCount > 0 && `${formatNumber(inactiveCount)} inactive`,
    documents.learned > 0 && time && `up to ${formatZonedDateTime(parseTime(time))}`,
  ]).join(" · "));
}

function renderBoard(trending, history) {
  const { overview } = store;
  getElement("login").hidden = true;
  getElement("warm-up").hidden = hasTopics(overview);
  getElement("dashboard").hidden = !hasTopics(overview);
  render("warm-up",
    html("h2", {}, source.isReport ? "No topics" : "No topics yet"),
    createNote(`${formatCount(overview.documents.consumed, "post")} read. `,
      "A topic appears once enough posts share its words."));
  renderTotals(overview);
  renderPeriod();
  renderTrending(trending);
  renderListControls();
  renderTopicList();
  renderHistory(history);
  renderTimeline();
}

function getStatus(problems) {
  if (source.isReport) return "Report";
  if (problems.length) return "Not ready";
  if (!store.overview.documents.consumed) return "Waiting for posts";
  return isLive() ? "Live" : "Recorded feed";
}

async function getHistory() {
  const key = JSON.stringify([view.from, view.to, view.groups, view.automated]);
  const isFresh = cachedHistory?.key === key && Date.now() < cachedHistory.expiresAt;
  if (isFresh && cachedHistory.history.selected.topics.length) return cachedHistory;
  return { key, history: await loadHistory(), expiresAt: Date.now() + HISTORY_MAX_AGE_MS };
}

async function loadAndRender(isSuperseded) {
  const wasLive = isLive();
  const [overview, trending, problems, historyEntry] =
    await Promise.all([loadTopics(), loadTrending(), source.getProblems(), getHistory()]);
  if (isSuperseded()) return;
  if (!hasTopics(overview) && hasTopics(store.overview)) {
    // Emptying the page would lose the scroll position and the focus.
    return renderStatus("Restarting", ["The service has no topics yet. These are from before its restart."]);
  }
  store.overview = overview;
  // The default order and filter depend on whether the feed is live.
  if (isLive() !== wasLive) return loadAndRender(isSuperseded);
  cachedHistory = historyEntry;
  renderBoard(trending, historyEntry.history);
  renderStatus(getStatus(problems), problems.map((problem) => `Not ready: ${problem}`));
  await refreshDetail();
}

function showError(error) {
  if (error.status === 401) return showLogin();
  if (error instanceof HttpError && error.status < 500) {
    // The controls stay reachable, so that an invalid period in the address can be corrected.
    getElement("dashboard").hidden = false;
    return renderStatus("Error", [`The query failed: ${error.message}`]);
  }
  console.warn(error);
  renderStatus("Offline", ["Lost contact with the service. Trying again; what is shown may be out of date."]);
}

/** Reload and render everything. A later call supersedes one that is still waiting. */
export async function refresh() {
  clearTimeout(pollTimer);
  const refreshNumber = ++refreshCount;
  const isSuperseded = () => refreshNumber !== refreshCount;
  const startTime = performance.now();
  try {
    await loadAndRender(isSuperseded);
  } catch (error) {
    if (!isSuperseded()) showError(error);
  }
  if (isSuperseded()) return;
  getElement("dashboard").ariaBusy = false;
  const backoff = Math.min(POLL_BACKOFF_FACTOR * (performance.now() - startTime), MAX_POLL_INTERVAL_MS);
  if (!source.isReport) pollTimer = setTimeout(poll, Math.max(POLL_INTERVAL_MS, backoff));
}

/** Like `refresh`, with the charts too, whatever their age. */
export function refreshAfterEdit() {
  cachedHistory = null;
  refresh();
}

export function poll() {
  if (!document.hidden && getElement("login").hidden) refresh();
}
