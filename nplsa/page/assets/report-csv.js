// CSV downloads from a report, with the columns of the service's.

const TOPIC_COLUMNS = [
  "id", "label", "documents", "share", "posts", "reach", "authors", "state", "burst",
  "first_seen", "last_seen", "words", "hashtags", "peak_at", "automated",
];
const OPTIONAL_COLUMNS = ["period_posts", "period_reach", "previous_period_posts", "members"];
const FORMULA_PREFIX = /^\s*[=+\-@＝＋－＠]/;

function formatCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA_PREFIX.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The byte order mark makes Excel read the file as UTF-8. */
export function createCsv(rows) {
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(formatCell).join(",")}\r\n`)], { type: "text/csv" });
}

export function buildTopicRows(topics) {
  const columns = [...TOPIC_COLUMNS, ...OPTIONAL_COLUMNS.filter((name) => topics.some((topic) => name in topic))];
  const rows = topics.map((topic) => {
    const cells = {
      ...topic,
      words: topic.words.map(({ word }) => word).join(" "),
      hashtags: topic.hashtags.join(" "),
      members: topic.members?.join(" "),
    };
    return columns.map((name) => cells[name]);
  });
  return [columns, ...rows];
}

/** `buckets[i]` is the time series of `topics[i]`. */
export function buildSeriesRows(topics, buckets, isDated) {
  const rows = (buckets[0] ?? []).flatMap((_, bucketIndex) => topics.flatMap(({ id, label }, topicIndex) => {
    const { time, position, posts, reach } = buckets[topicIndex][bucketIndex];
    return reach > 0 ? [[time ?? position, id, label, posts, reach]] : [];
  }));
  return [[isDated ? "time" : "position", "topic", "label", "posts", "reach"], ...rows];
}
