// Renaming, hiding and merging the topic in the drawer.

import { addListener, createNote, getElement, html, isolateText, render } from "./dom.js";
import { formatCount } from "./format.js";
import { source } from "./store.js";

const MAX_MERGE_TARGETS = 6;
const SEARCH_DEBOUNCE_MS = 150;
const FORM_NAMES = ["rename", "merge"];

let topic = null;
let searchCount = 0;

/** Show the form `name`, or none if it is null. */
function showForm(name) {
  for (const other of FORM_NAMES) {
    getElement(`${other}-form`).hidden = other !== name;
    getElement(other).setAttribute("aria-expanded", other === name);
  }
  render("edit-error");
}

function toggleForm(name) {
  const form = getElement(`${name}-form`);
  showForm(form.hidden ? name : null);
  form.querySelector("input").select();
  form.querySelector("input").focus();
}

export const resetEditor = () => showForm(null);

export function renderEditor(shownTopic) {
  topic = shownTopic;
  getElement("editor").hidden = source.isReport || !topic || Boolean(topic.members);
  render("hide", topic?.hidden ? "Unhide" : "Hide");
  getElement("reset-label").hidden = !topic?.renamed;
}

function createMergeTarget({ id, label, posts }) {
  return html("label", { "data-key": id },
    html("input", { type: "radio", name: "target", value: id, required: "" }),
    isolateText(label),
    html("span", { class: "muted" }, formatCount(posts, "post")));
}

async function searchMergeTargets() {
  const searchNumber = ++searchCount;
  const q = getElement("merge-search").value.trim() || null;
  try {
    const { topics } = await source.listTopics({ q, like: "", sort: "posts", status: "all", limit: MAX_MERGE_TARGETS + 1 });
    if (searchNumber !== searchCount) return;
    const targets = topics.filter(({ id }) => id !== topic.id).slice(0, MAX_MERGE_TARGETS);
    render("merge-targets", targets.length ? targets.map(createMergeTarget) : createNote("No other topic matches."));
  } catch (error) {
    render("edit-error", `The search failed: ${error.message}`);
  }
}

/** `refresh` reloads the page's data. */
export function bindEditor(refresh) {
  async function submitEdit(edit, buttonId) {
    try {
      await source.editTopic(topic.id, edit);
    } catch (error) {
      return render("edit-error", `The edit failed: ${error.message}`);
    }
    resetEditor();
    getElement(buttonId).focus();
    refresh();
  }

  let searchTimer;
  addListener("hide", "click", () => submitEdit({ hidden: !topic.hidden }, "hide"));
  addListener("rename", "click", () => {
    getElement("label").value = topic.label;
    toggleForm("rename");
  });
  addListener("rename-form", "submit", () => submitEdit({ label: getElement("label").value }, "rename"));
  addListener("reset-label", "click", () => submitEdit({ label: null }, "rename"));
  addListener("merge", "click", () => {
    getElement("merge-form").reset();
    toggleForm("merge");
    searchMergeTargets();
  });
  addListener("merge-search", "input", () => {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(searchMergeTargets, SEARCH_DEBOUNCE_MS);
  });
  addListener("merge-form", "submit", ({ target }) => {
    const targetId = new FormData(target).get("target");
    if (targetId) submitEdit({ merge_into: Number(targetId) }, "merge");
  });
}
