import { cross, h, keepAttributes, redraw } from "./dom.js";

/** @param {{model: Model<{lags: number[], ms: number}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const chips = h("span", { style: "display:contents" });
  const entry = h("input", { type: "text", inputmode: "numeric", "aria-label": "New lag", onchange: add });
  let typed = Number.NEGATIVE_INFINITY; // when a lag was last sent

  function add() {
    if (entry.value) model.send_msg({ add: entry.value });
    entry.value = "";
    typed = performance.now();
  }

  /** The click that ends the typing of a lag adds no other. */
  function addNext() {
    if (entry.value) add();
    else if (performance.now() > typed + 100) model.send_msg({ add: entry.placeholder });
  }

  /** @param {number} lag */
  function chip(lag) {
    const remove = cross(`Remove lag ${lag}`, () => model.send_msg({ remove: lag }));
    return h("span", { class: "lag" }, h("b", {}, lag), h("small", {}, `${+(lag * model.ms).toFixed(1)} ms`), remove);
  }

  function draw() {
    redraw(chips, model.lags.map(chip));
    entry.placeholder = String(Math.max(0, ...model.lags) + 2);
  }

  model.on(["lags", "ms"], draw);
  draw();
  const plus = h("button", { class: "cross add", "aria-label": "Add a lag", onclick: addNext }, "+");
  const label = h("span", { class: "label" }, "Lags L (how far echoes are followed)");
  return h("div", {}, label, h("div", { class: "lags" }, chips, h("span", { class: "lag more" }, entry, plus)));
}
