// The form that classifies a text.

import { addListener, createNote, getElement, html, isolateText, render } from "./dom.js";
import { source, view } from "./store.js";
import { createTopicLink } from "./topic-elements.js";

async function classifyText() {
  try {
    const { topic, label, confidence } = await source.classify(getElement("text").value, { groups: view.groups });
    render("classification", topic === null
      ? createNote("No topic fits this text.")
      : createTopicLink(topic, { class: "heading" },
        isolateText(label), html("span", { class: "muted" }, `confidence ${Math.round(100 * confidence)}%`)));
  } catch (error) {
    render("classification", createNote(`The classification failed: ${error.message}`));
  }
}

export function bindClassifier() {
  getElement("classify").hidden = source.isReport;
  addListener("classify", "submit", classifyText);
}
