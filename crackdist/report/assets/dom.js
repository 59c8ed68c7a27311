// Elements are only ever built from nodes and strings, never from markup, so a file's name stays text.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The children of a `dl`, from [label, value] pairs. Pairs without a value are left out. */
const factItems = (facts) =>
  facts
    .filter(([, value]) => value != null)
    .map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));

const hint = (...children) => html("p", { class: "hint" }, ...children);
const message = (text) => html("p", { class: "message" }, text);

const isTyping = (event) => event.target.matches("input:not([type=checkbox]), select");
const addressValues = () => new URLSearchParams(location.hash.slice(1));

/** A field that the values lack, or whose list lacks their value, returns to its first state. */
function restoreForm(form, values) {
  for (const field of form.elements) {
    field.value = values.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}
