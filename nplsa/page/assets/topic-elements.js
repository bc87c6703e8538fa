// Elements that several panels use to show a topic.

import { html } from "./dom.js";
import { buildFragment, hasPeriod, isLive } from "./store.js";
import { isTrending } from "./topic-state.js";

const STATE_NAMES = { emerging: "new", faded: "inactive", retired: "inactive" };
const MAX_EXTRA_WORDS = 8;

/** With `isMember`, the link opens the topic itself even while topics are grouped. */
export function createTopicLink(id, { isMember = false, ...attributes }, ...children) {
  const href = buildFragment({ topic: id, member: isMember || null });
  return html("a", { href, "data-key": id, ...attributes }, children);
}

const createBadge = (className, text) => html("span", { class: `badge ${className}` }, text);

export const createStateBadge = ({ state }) => createBadge(state, STATE_NAMES[state] ?? state);

/** A state describes the latest posts, so it says little about a period or a recorded feed. */
export const isStateRelevant = (topic) => !hasPeriod() && (isLive() || isTrending(topic));

export const createFlagBadges = ({ members, automated, hidden }) => [
  members && createBadge("group", "group"),
  automated && createBadge("flag", "automated"),
  hidden && createBadge("flag", "hidden"),
];

/** The topic's top words that are not in its label. */
export function createWordList({ label, words }) {
  const labelWords = new Set(label.toLowerCase().split(/[\s#,.:;!?"“”()]+/));
  const extraWords = words.map(({ word }) => word).filter((word) => !labelWords.has(word.toLowerCase()));
  return html("span", { class: "words", dir: "auto" }, extraWords.slice(0, MAX_EXTRA_WORDS).join(", "));
}
