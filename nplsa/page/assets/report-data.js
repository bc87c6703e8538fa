// Answers the page's queries from the data embedded in a report, as `ApiClient` does from the service.

import { HttpError } from "./api-client.js";
import { parseTime, toIsoString } from "./format.js";
import { buildSeriesRows, buildTopicRows, createCsv } from "./report-csv.js";
import { createMatcher } from "./report-search.js";
import { buildBuckets, chooseStep, sumBuckets, sumPeriod } from "./report-volume.js";
import { isActive, isTrending } from "./topic-state.js";

const FEED_ID = 0;
const CHART_TOPIC_COUNT = 8;
const MAX_GROUP_EXAMPLES = 5;

const getPostCount = (topic) => topic.period_posts ?? topic.posts;

/** For each order, a topic's ascending sort keys, the most significant first. */
const SORT_KEYS = {
  size: (topic) => [-topic.share, -topic.posts],
  posts: (topic) => [-getPostCount(topic)],
  reach: (topic) => [-(topic.period_reach ?? topic.reach), -getPostCount(topic)],
  age: (topic) => [-parseTime(topic.first_seen), -topic.id],
  peak: (topic) => [parseTime(topic.peak_at)],
  growth: (topic) => [Math.sqrt(topic.previous_period_posts) - Math.sqrt(topic.period_posts)],
};

function sortTopics(topics, getKeys) {
  const entries = topics.map((topic) => ({ topic, keys: [...getKeys(topic), topic.id] }));
  entries.sort((first, second) => first.keys.map((key, index) => key - second.keys[index]).find(Boolean) ?? 0);
  return entries.map(({ topic }) => topic);
}

export class ReportData {
  isReport = true;
  #report;

  /** `report` is the result of `build_report` in nplsa/query/report.py. */
  constructor(report) {
    this.#report = report;
  }

  async listTopics(query) {
    const period = this.#getPeriod(query);
    const topics = this.#selectTopics(query);
    return {
      ...this.#report.overview,
      period: period && {
        from: toIsoString(period.start),
        to: toIsoString(period.end),
        previous_from: toIsoString(period.previousStart),
      },
      matches: topics.length,
      topics: topics.slice(0, query.limit),
    };
  }

  async getTopic(id, query) {
    const summary = this.#findTopic(id, query);
    const volumes = this.#getVolumes(summary);
    const times = volumes.flatMap((volume) => [volume.times[0], volume.times.at(-1)]).filter(Number.isFinite);
    const grid = times.length ? this.#buildGrid(Math.min(...times), Math.max(...times) + 1) : null;
    const details = this.#getOwnIds(summary).map((ownId) => this.#report.details[ownId]);
    const detail = details.length === 1 ? details[0] : {
      ...summary,
      examples: details.flatMap(({ examples }) => examples.slice(0, 1)).slice(0, MAX_GROUP_EXAMPLES),
      lineage: [],
      member_topics: details,
    };
    const history = grid ? buildBuckets(volumes, grid) : [];
    return this.#addPeriodCounts({ ...detail, history }, this.#getPeriod(query));
  }

  async getLatestPosts(id, query) {
    return this.#getOwnIds(this.#findTopic(id, query))
      .flatMap((ownId) => this.#report.latest_posts[ownId] ?? [])
      .sort((first, second) => parseTime(second.created_at) - parseTime(first.created_at))
      .slice(0, query.limit);
  }

  async getHistory(query) {
    const grid = this.#getChartGrid(query);
    const largest = this.#selectTopics({ ...query, sort: "posts", status: "all" }).slice(0, CHART_TOPIC_COUNT);
    return {
      feed: buildBuckets([this.#report.volume[FEED_ID]], grid),
      bucket_seconds: grid.step,
      topics: largest.map((topic) => ({ ...topic, ...sumBuckets(this.#getVolumes(topic), grid) })),
      curves: this.#report.history.curves,
    };
  }

  hasTopic(id) {
    return id in this.#report.details;
  }

  async getProblems() {
    return [];
  }

  async getCsv(name, query) {
    const topics = this.#selectTopics(query);
    if (name === "topics") return createCsv(buildTopicRows(topics));
    const grid = this.#getChartGrid(query);
    const buckets = topics.map((topic) => buildBuckets(this.#getVolumes(topic), grid));
    return createCsv(buildSeriesRows(topics, buckets, grid.isDated));
  }

  get #isDated() {
    return Boolean(this.#report.overview.time);
  }

  /** The ids under which the report has a topic's data: a group's members, or else its own. */
  #getOwnIds(topic) {
    return topic.members?.every((id) => this.hasTopic(id)) ? topic.members : [topic.id];
  }

  #getVolumes(topic) {
    return this.#getOwnIds(topic).map((id) => this.#report.volume[id]);
  }

  /** The topics at the granularity `groups`, and the ids in the order of their trends. */
  #getGrouping(groups) {
    const { overview, groupings, trend_ids: trendIds } = this.#report;
    const grouping = groupings[groups];
    if (!grouping) return { topics: overview.topics, trendIds };
    const memberIds = new Set(grouping.topics.flatMap(({ members }) => members));
    const ungrouped = overview.topics.filter(({ id }) => !memberIds.has(id));
    return { topics: [...grouping.topics, ...ungrouped], trendIds: grouping.trend_ids };
  }

  #findTopic(id, { groups }) {
    const resolvedId = this.#report.redirects[id] ?? id;
    const topic = this.#getGrouping(groups).topics
      .find((candidate) => candidate.id === resolvedId || candidate.members?.includes(resolvedId));
    if (!topic) throw new HttpError(404, `this report has no topic with the id ${id}`);
    return topic;
  }

  #getPeriod({ from, to }) {
    if (!from && !to) return null;
    if (!this.#isDated) throw new HttpError(422, "from and to cannot be used, because the posts have no times");
    let start = from ? parseTime(from) : this.#report.volume[FEED_ID].times[0];
    let end = to ? parseTime(to) : parseTime(this.#report.overview.time) + 1;
    if (from && to && start >= end) throw new HttpError(422, `from (${from}) must be before to (${to})`);
    if (from) end = Math.max(end, start + 1);
    else start = Math.min(start, end - 1);
    return { start, end, previousStart: 2 * start - end };
  }

  #addPeriodCounts(topic, period) {
    if (!period) return topic;
    const volumes = this.#getVolumes(topic);
    return {
      ...topic,
      period_posts: sumPeriod(volumes, "posts", period.start, period.end),
      period_reach: sumPeriod(volumes, "reach", period.start, period.end),
      previous_period_posts: sumPeriod(volumes, "posts", period.previousStart, period.start),
    };
  }

  #selectTopics(query) {
    const { topics, trendIds } = this.#getGrouping(query.groups);
    const period = this.#getPeriod(query);
    const matchKeys = query.q && createMatcher(query.q);
    const getKeys = (topic) => this.#getOwnIds(topic).map((id) => this.#report.search_keys[id]).join("");
    const matchStatus = {
      all: () => true,
      active: isActive,
      inactive: (topic) => !isActive(topic),
      grouped: ({ state }) => state !== "retired",
    }[query.status ?? (query.q || period ? "all" : query.groups ? "grouped" : "active")];
    const selected = topics
      .filter((topic) => !query.hidden && matchStatus(topic) && (query.automated || !topic.automated))
      .filter((topic) => (!query.trending || isTrending(topic)) && (!matchKeys || matchKeys(getKeys(topic))))
      .map((topic) => this.#addPeriodCounts(topic, period))
      .filter((topic) => !period || topic.period_reach > 0);
    if (query.sort !== "trend") return sortTopics(selected, SORT_KEYS[query.sort]);
    if (period) return sortTopics(selected, SORT_KEYS.growth);
    // `trendIds` omits the topics that are folded into another row of the same story.
    const rankById = new Map(trendIds.map((id, rank) => [id, rank]));
    const isFolded = (topic) => isActive(topic) && !topic.automated && !rankById.has(topic.id);
    const getTrendKeys = (topic) => [-topic.burst, rankById.get(topic.id) ?? trendIds.length];
    return sortTopics(selected.filter((topic) => query.q || !isFolded(topic)), getTrendKeys);
  }

  /** A feed without times keeps the bucket width of the embedded chart. */
  #buildGrid(start, end) {
    const [first, second = first] = this.#report.history.feed;
    const step = this.#isDated
      ? chooseStep(this.#report.volume[FEED_ID], start, end)
      : second.position - first.position || end - start;
    return { start, end, step, isDated: this.#isDated };
  }

  #getChartGrid(query) {
    const period = this.#getPeriod(query);
    if (period) return this.#buildGrid(period.start, period.end);
    const { feed, bucket_seconds: bucketSeconds } = this.#report.history;
    const start = this.#isDated ? parseTime(this.#report.overview.first_time) : feed[0].position;
    const grid = this.#buildGrid(start, (this.#report.volume[FEED_ID].times.at(-1) ?? start) + 1);
    return this.#isDated ? { ...grid, step: bucketSeconds } : grid;
  }
}
