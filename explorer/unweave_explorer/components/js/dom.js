// Elements are only ever built from nodes and strings, so no text can become markup.

/** @type {<E extends Element>(node: E, properties: Properties, children: Children) => E} */
function fill(node, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (key.startsWith("on")) Object.assign(node, { [key]: value });
    else node.setAttribute(key, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child || child === 0) node.append(child instanceof Node ? child : String(child));
  }
  return node;
}

/** @type {<T extends keyof HTMLElementTagNameMap>(tag: T, properties?: Properties, ...children: Children) => HTMLElementTagNameMap[T]} */
export const h = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);

/** @type {<T extends keyof SVGElementTagNameMap>(tag: T, properties?: Properties, ...children: Children) => SVGElementTagNameMap[T]} */
export const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

/** @param {string} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** @type {(label: string, onclick: () => void) => HTMLButtonElement} */
export const cross = (label, onclick) => h("button", { class: "cross", "aria-label": label, onclick }, icon("close"));

/**
 * Replace a node's children, and keep the focus where it was among them.
 * @type {(parent: Element, children: Node[]) => void}
 */
export function redraw(parent, children) {
  const focusable = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("button, [tabindex]")]);
  const focused = focusable().findIndex((node) => node.matches(":focus"));
  parent.replaceChildren(...children);
  focusable()[focused]?.focus({ preventScroll: true });
}

/**
 * Give a component's element the attributes that Bokeh gives a widget's.
 * @type {(model: Model<unknown>, view: View) => void}
 */
export function keepAttributes(model, view) {
  const apply = () => fill(view.el, model.html_attributes, []);
  model.on("html_attributes", apply);
  apply();
}
