// The data source, the latest overview, and the view parameters, which the URL's fragment mirrors.

import { ApiClient, encodeParameters } from "./api-client.js";
import { getElement } from "./dom.js";
import { parseTime } from "./format.js";
import { ReportData } from "./report-data.js";

export const PAGE_SIZE = 25;

const createValidator = (pattern) => (text) => pattern.test(text);
const isTime = (text) => !Number.isNaN(parseTime(text));
const VALIDATORS = {
  q: createValidator(/./),
  sort: createValidator(/^(size|posts|reach|trend|age|peak)$/),
  status: createValidator(/^(active|all|inactive|hidden)$/),
  automated: createValidator(/^true$/),
  reposts: createValidator(/^true$/),
  from: isTime,
  to: isTime,
  groups: createValidator(/^[1-9]\d{0,8}$/),
  topic: createValidator(/^\d{1,15}$/),
  /** Open `topic` itself, and not its group. */
  member: createValidator(/^true$/),
};

const embeddedData = getElement("data").textContent;
export const source = embeddedData ? new ReportData(JSON.parse(embeddedData)) : new ApiClient();

/** `overview` is the latest response to the list's query, which asks for `rowLimit` topics. */
export const store = { overview: null, rowLimit: PAGE_SIZE };

/** Each key of `VALIDATORS`, with a string or null. */
export const view = parseFragment(location.hash);

const listeners = [];

export function parseFragment(fragment) {
  const parameters = new URLSearchParams(fragment.slice(1));
  return Object.fromEntries(Object.entries(VALIDATORS).map(([name, isValid]) => {
    const value = parameters.get(name);
    return [name, value !== null && isValid(value) ? value : null];
  }));
}

export const buildFragment = (changes) => `#${encodeParameters({ ...view, ...changes })}`;

/** Call `listener(changedNames)` after each change of `view`. */
export function subscribe(listener) {
  listeners.push(listener);
}

function applyView(nextView) {
  const changedNames = Object.keys(view).filter((name) => view[name] !== nextView[name]);
  Object.assign(view, nextView);
  if (changedNames.length) listeners.forEach((listener) => listener(changedNames));
}

/** Change view parameters. With `replace`, no entry is added to the browser's history. */
export function updateView(changes, { replace = false } = {}) {
  const fragment = buildFragment(changes);
  // A report in a notebook is an `about:srcdoc` frame, whose URL cannot be changed.
  if (location.protocol !== "about:" && fragment !== buildFragment({})) {
    const url = location.href.split("#")[0] + (fragment === "#" ? "" : fragment);
    history[replace ? "replaceState" : "pushState"](null, "", url);
  }
  applyView(parseFragment(fragment));
}

addEventListener("popstate", () => applyView(parseFragment(location.hash)));

export const hasPeriod = () => Boolean(view.from || view.to);
export const isLive = () => !source.isReport && (store.overview?.live ?? true);

/** A live feed opens on its active topics; a search, a period or a recorded feed covers all. */
export function getListQuery() {
  const isCurrent = isLive() && !hasPeriod() && !view.q;
  // Without a status, the service lists exactly the groups that were asked for.
  const status = view.status ?? (view.groups ? null : isCurrent ? "active" : "all");
  const sort = view.sort ?? (isCurrent ? "size" : "posts");
  const isHidden = status === "hidden";
  return {
    q: view.q?.trim() || null,
    sort: hasPeriod() && sort === "size" ? "posts" : sort,
    status: isHidden ? "all" : status,
    hidden: isHidden || null,
    automated: Boolean(view.automated || view.q || isHidden),
    from: view.from,
    to: view.to,
    groups: isHidden ? null : view.groups,
  };
}
