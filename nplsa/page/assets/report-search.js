// Search in a report. The service computes each topic's keys; this only looks a query up in them.
// It mirrors `parse_terms` and `match_keys` in nplsa/reporting/search.py.

const LETTER_FOLDING = { "ς": "σ", "ß": "ss", "ı": "i" };
const WORD = /[\p{L}\p{N}\p{M}\p{So}]+(?:\+\+|#(?![\p{L}\p{N}]))?/gu;

function foldText(text) {
  return text.normalize("NFKD").toLowerCase()
    .replace(/[\u0300-\u036f\ufe0f]/g, "")
    .replace(/[ςßı]/g, (letter) => LETTER_FOLDING[letter]);
}

/** Return a predicate on a topic's search keys. */
export function createMatcher(query) {
  const terms = foldText(query).split(/\s+/).map((term) => term.match(WORD)).filter(Boolean);
  return (keys) => terms.length > 0 && terms.every((parts) =>
    keys.includes(` ${parts.join("")}`) || parts.every((part) => keys.includes(` ${part}`)));
}
