// Spectrograms on one time axis. A click seeks, and a drag chooses a passage to loop.

import { h, keepAttributes, redraw } from "./dom.js";
import { paint, ticks } from "./spectrogram.js";

/** @typedef {{colour: string, columns: ArrayBuffer}} Speaking */
/** @typedef {{name: string, index: number | null, colour: string, levels: ArrayBuffer, rows: number, speaking: Speaking[]}} Lane */
/** @typedef {{picture: {span?: number[], lanes?: Lane[]}, state: {heard: number[], passage: number[] | null}, channel: string}} Params */

const NIGHT = "#0d1021";

/** @type {(name: string, speaking: Speaking[]) => HTMLCanvasElement} */
function bars(name, speaking) {
  const size = { width: speaking[0]?.columns.byteLength ?? 1, height: Math.max(speaking.length, 1) };
  const canvas = h("canvas", { ...size, class: "who", role: "img", "aria-label": `Who speaks when in ${name}` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  for (const [row, { colour, columns }] of speaking.entries()) {
    context.fillStyle = colour;
    for (const [column, speaks] of new Uint8Array(columns).entries()) if (speaks) context.fillRect(column, row, 1, 1);
  }
  canvas.style.height = `${Math.min(2 + 2 * speaking.length, 14) * Math.sign(speaking.length)}px`;
  return canvas;
}

/** @param {{model: Model<Params>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const [heads, strips, times] = ["heads", "strips", "times"].map((name) => h("div", { class: name }));
  const [playhead, passage] = [h("i", { class: "head" }), h("i", { class: "passage" })];
  const area = h("div", { class: "area" }, strips, passage, playhead);
  const span = () => model.picture.span ?? [0, 1];
  const place = (/** @type {number} */ time) => `${(100 * (time - span()[0])) / (span()[1] - span()[0])}%`;
  const timeAt = (/** @type {PointerEvent} */ { clientX }) =>
    span()[0] + ((clientX - area.getBoundingClientRect().x) / area.clientWidth) * (span()[1] - span()[0]);
  let position = 0;
  /** @type {PointerEvent | null} */
  let press = null;

  function mark(ends = model.state.passage) {
    passage.hidden = !ends;
    if (ends) passage.style.inset = `0 calc(100% - ${place(Math.max(...ends))}) 0 ${place(Math.min(...ends))}`;
    playhead.style.left = place(position);
  }

  /** @param {Lane} lane */
  function head({ name, index, colour }) {
    const { heard } = model.state;
    /** @type {(deed: string, label: string, on: boolean) => HTMLElement} */
    const press = (deed, label, on) => {
      const onclick = () => model.send_msg([deed, index]);
      return h("button", { "aria-label": `${label} ${name}`, "aria-pressed": String(on), onclick }, label);
    };
    const buttons =
      index === null
        ? [press("solo", "Hear", false)]
        : [press("solo", "Solo", heard.join() === `${index}`), press("mute", "Mute", !heard.includes(index))];
    return h("div", {}, h("b", { style: `border-color:${colour}` }, name), buttons);
  }

  function label() {
    const lanes = model.picture.lanes ?? [];
    redraw(heads, lanes.map(head));
    times.replaceChildren(...ticks(span()[0], span()[1], Math.max(area.clientWidth / 80, 3), "left", " s"));
    mark();
  }

  function draw() {
    const lanes = (model.picture.lanes ?? []).map(({ name, colour, levels, rows, speaking }) => {
      const canvas = h("canvas", { role: "img", "aria-label": `The spectrogram of ${name}` });
      paint(canvas, levels, rows, [NIGHT, NIGHT, colour, "#ffffff"]);
      return h("div", {}, h("div", {}, canvas), bars(name, speaking));
    });
    strips.replaceChildren(...lanes);
    label();
  }

  const follow = (/** @type {Event} */ event) => {
    position = /** @type {CustomEvent} */ (event).detail;
    playhead.style.left = place(position);
  };
  area.onpointerdown = (event) => {
    press = event;
    area.setPointerCapture(event.pointerId);
  };
  area.onpointermove = (event) => press && mark([timeAt(press), timeAt(event)]);
  area.onpointercancel = () => {
    press = null;
    mark();
  };
  area.onpointerup = (event) => {
    if (press && Math.abs(event.clientX - press.clientX) > 5) model.send_msg(["loop", timeAt(press), timeAt(event)]);
    else {
      dispatchEvent(new CustomEvent(`unweave:seek:${model.channel}`, { detail: timeAt(event) }));
      mark();
    }
    press = null;
  };
  addEventListener(`unweave:time:${model.channel}`, follow);
  model.on("remove", () => removeEventListener(`unweave:time:${model.channel}`, follow));
  new ResizeObserver(label).observe(area);
  model.on("picture", draw);
  model.on("state", label);
  draw();
  return h("div", { class: "timeline" }, heads, area, times);
}
