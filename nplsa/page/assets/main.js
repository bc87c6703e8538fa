// The entry point: connects the view parameters and global input events to the panels.

import { bindClassifier } from "./classify.js";
import { addListener, getElement, setValue } from "./dom.js";
import { renderPeriodInputs } from "./period.js";
import { poll, refresh, refreshAfterEdit, renderStatus } from "./polling.js";
import { PAGE_SIZE, parseFragment, source, store, subscribe, updateView, view } from "./store.js";
import { refreshDetail } from "./topic-detail.js";
import { bindEditor } from "./topic-editor.js";
import { bindListControls, renderListControls } from "./topic-list.js";

const DETAIL_PARAMETERS = ["topic", "member"];

function handleViewChange(changedNames) {
  if (changedNames.every((name) => DETAIL_PARAMETERS.includes(name))) {
    refreshDetail().catch(refresh);
    return;
  }
  if (changedNames.includes("q")) setValue("search", view.q ?? "");
  store.rowLimit = PAGE_SIZE;
  renderPeriodInputs();
  renderListControls();
  getElement("dashboard").ariaBusy = true;
  refresh();
}

/** Following the link natively would load the parent document into a notebook's frame. */
function handleLinkClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { topic, member } = parseFragment(link.getAttribute("href"));
  updateView({ topic, member });
}

function handleShortcut(event) {
  if (event.key !== "/" || event.target.matches("input:not([type=checkbox], [type=range])")) return;
  event.preventDefault();
  getElement("search").focus();
}

subscribe(handleViewChange);
document.addEventListener("click", handleLinkClick);
document.addEventListener("keydown", handleShortcut);
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("visibilitychange", poll);
addListener("login", "submit", ({ target }) => {
  source.token = getElement("token").value.trim();
  target.reset();
  refresh();
});
bindListControls(refresh);
bindEditor(refreshAfterEdit);
bindClassifier();

setValue("search", view.q ?? "");
renderPeriodInputs();
renderStatus("Loading");
refresh();
