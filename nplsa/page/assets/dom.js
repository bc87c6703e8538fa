// Element construction, and in-place DOM updates that preserve focus and text selection.

export const getElement = (id) => document.getElementById(id);

export function addListener(id, type, listener) {
  getElement(id).addEventListener(type, listener);
}

/** Flatten `values` and drop the falsy ones, so that children can be conditional. */
export const compactList = (values) => values.flat(Infinity).filter(Boolean);

/** Strings become text nodes, so nothing from a feed is parsed as markup. */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...compactList(children));
  return element;
}

export const html = (tag, attributes, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const createNote = (...children) => html("p", { class: "muted" }, children);

/** Keep right-to-left `text` from reordering the text around it. */
export const isolateText = (text) => html("bdi", {}, text);

/** Patch the children of the element with `id` to equal `children`. */
export function render(id, ...children) {
  patchChildren(getElement(id), html("div", {}, children));
}

/** Assigning an unchanged value would move the caret. */
export function setValue(id, value) {
  const input = getElement(id);
  if (input.value !== value) input.value = value;
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

const isInUse = (node) => node.contains(document.activeElement) || isSelected(node);

/** A child's key is its tag, its `data-key`, and its index among the children that share both. */
function indexChildren(parent) {
  const counts = new Map();
  return new Map([...parent.childNodes].map((node) => {
    const prefix = `${node.nodeName} ${node.dataset?.key ?? ""}`;
    counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
    return [`${prefix} ${counts.get(prefix)}`, node];
  }));
}

/** Moving a node drops its focus and selection, so the others move around one that is in use. */
function patchChildren(parent, template) {
  const existing = indexChildren(parent);
  const expected = indexChildren(template);
  for (const [key, node] of existing) {
    if (!expected.has(key) && !isSelected(node)) node.remove();
  }
  let previous = null;
  for (const [key, expectedNode] of expected) {
    const node = existing.get(key) ?? expectedNode;
    const isNew = node === expectedNode;
    if (!isNew) patchNode(node, expectedNode);
    const next = previous ? previous.nextSibling : parent.firstChild;
    if (node !== next && (isNew || !isInUse(node))) parent.insertBefore(node, next);
    previous = node;
  }
}

function patchNode(node, template) {
  if (node.isEqualNode(template)) return;
  if (node.nodeType === Node.TEXT_NODE) {
    if (!isSelected(node)) node.data = template.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!template.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of template.attributes) node.setAttribute(name, value);
  patchChildren(node, template);
}
