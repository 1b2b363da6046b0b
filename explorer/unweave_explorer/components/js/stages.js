import { cross, h, keepAttributes, redraw } from "./dom.js";

/** @typedef {[label: string, summary: string, role: string, gist: string]} Row */

/** @param {{model: Model<{rows: Row[], chosen: number}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const [label, list] = [h("span", { class: "label" }), h("ol")];

  /** @type {(row: Row, index: number) => HTMLElement} */
  function row([name, summary, role, gist], index) {
    const send = (/** @type {string} */ deed) => () => model.send_msg([deed, index, name]);
    const open = { class: "open", "aria-pressed": String(index === model.chosen), onclick: send("open") };
    const button = h("button", open, h("small", {}, index + 1), name, h("em", {}, gist), h("small", {}, summary));
    return h("li", { class: role }, button, cross(`Remove stage ${index + 1}, ${name}`, send("remove")));
  }

  function draw() {
    label.textContent = `Its ${model.rows.length} stages (click one for what it does)`;
    redraw(list, model.rows.map(row));
  }

  model.on(["rows", "chosen"], draw);
  model.on("chosen", () => list.children[model.chosen]?.scrollIntoView({ block: "nearest" }));
  draw();
  return h("div", {}, label, list);
}
