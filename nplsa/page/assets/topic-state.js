// Predicates on a topic's `state`.

export const isActive = ({ state }) => !["faded", "retired"].includes(state);
export const isTrending = ({ state }) => ["emerging", "rising"].includes(state);
