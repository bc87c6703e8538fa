// Sums over a report's volumes, each of which is `{times, posts, reach}` with ascending times.

import { DAY, HOUR, MINUTE, toIsoString } from "./format.js";

const MAX_BUCKETS = 120;
const BUCKET_SECONDS = [10, 30, MINUTE, 5 * MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];
const RESOLUTION_SAMPLE_SIZE = 10;

/** Return `{posts, reach}`: the sums of `volumes` in [start, end), in buckets `step` wide. */
export function sumBuckets(volumes, { start, end, step }) {
  const firstBucket = Math.floor(start / step);
  const length = Math.ceil(end / step) - firstBucket;
  const totals = { posts: Array(length).fill(0), reach: Array(length).fill(0) };
  for (const { times, posts, reach } of volumes) {
    times.forEach((time, index) => {
      if (time < start || time >= end) return;
      const bucket = Math.floor(time / step) - firstBucket;
      totals.posts[bucket] += posts[index];
      totals.reach[bucket] += reach[index];
    });
  }
  return totals;
}

/** Return the sum of `field`, "posts" or "reach", over `volumes` in [start, end). */
export function sumPeriod(volumes, field, start, end) {
  let total = 0;
  for (const volume of volumes) {
    volume.times.forEach((time, index) => {
      if (time >= start && time < end) total += volume[field][index];
    });
  }
  return total;
}

/** Return a round bucket width for [start, end), no finer than `feed` is stored at `start`. */
export function chooseStep(feed, start, end) {
  const times = feed.times.filter((time) => time >= start).slice(0, RESOLUTION_SAMPLE_SIZE);
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const minStep = Math.max((end - start) / MAX_BUCKETS, gaps.length ? Math.min(...gaps) : 0);
  const unit = BUCKET_SECONDS.find((seconds) => seconds >= minStep) ?? BUCKET_SECONDS.at(-1);
  return unit * Math.ceil(minStep / unit);
}

/** Return the sums of `volumes` as the service's buckets: `{time, position, posts, reach}`. */
export function buildBuckets(volumes, grid) {
  const { posts, reach } = sumBuckets(volumes, grid);
  return posts.map((postCount, index) => {
    const value = (Math.floor(grid.start / grid.step) + index) * grid.step;
    return {
      time: grid.isDated ? toIsoString(value) : null,
      position: grid.isDated ? null : value,
      posts: postCount,
      reach: reach[index],
    };
  });
}
