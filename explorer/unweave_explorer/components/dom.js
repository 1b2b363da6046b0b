// Elements are only ever built from nodes and strings, so no text can become markup.

function fill(node, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (key.startsWith("on")) node[key] = value;
    else if (key === "style") node.style.cssText = value;
    else node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const h = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);

const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const ICONS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  step: "M2 2l9 6-9 6zM11 2h3v12h-3z",
  stop: "M3 3h10v10H3z",
  down: "M7 1h2v6h3l-4 5-4-5h3zM2 13h12v2H2z",
  up: "M7 12h2V6h3L8 1 4 6h3zM2 13h12v2H2z",
  close: "M3 4.4L4.4 3 8 6.6 11.6 3 13 4.4 9.4 8 13 11.6 11.6 13 8 9.4 4.4 13 3 11.6 6.6 8z",
  earlier: "M8 4l6 7H2z",
  later: "M8 12l6-7H2z",
};

const icon = (name) =>
  name && svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

const dot = (colour) => colour && h("i", { class: "dot", style: `background:${colour}` });

const pressable = (properties, press, ...children) =>
  h("button", { type: "button", ...properties, onclick: (event) => (event.stopPropagation(), press(event)) }, children);

const cross = (label, press) => pressable({ class: "cross", title: label, "aria-label": label }, press, icon("close"));

const KINDS = {}; // by a control's kind: (item, { send, upload }) => node
