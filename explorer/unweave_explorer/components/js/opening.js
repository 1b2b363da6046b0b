// The problem in one picture. Whatever makes a sound in it is a button that plays it.

import { h, icon, keepAttributes, redraw, svg } from "./dom.js";

/** @typedef {{known: boolean, audible: boolean, running: boolean, size: number[], centre: number[], microphones: number[][], talkers: {at: number[], colour: string}[], colours: string[]}} Scene */
/** @typedef {{scene: Scene, waves: {microphones?: number[][], voices?: number[][]}, heard: string}} Params */

/** @type {(peaks: number[], colour: string) => SVGElement} */
function waveform(peaks, colour) {
  const d = peaks.map((peak, n) => `M${n + 0.5} ${-Math.max(peak, 0.02)}v${2 * Math.max(peak, 0.02)}`).join("");
  const box = { class: "wave", viewBox: `0 -1 ${peaks.length} 2`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", box, svg("path", { d, stroke: colour }));
}

/**
 * The part of the room that has anyone in it, from above.
 * @type {(scene: Scene, pressable: (pick: string) => Properties) => SVGElement}
 */
function room({ size, centre, microphones, talkers, audible }, pressable) {
  const flip = (/** @type {number[]} */ [x, y]) => [x, size[1] - y];
  const [[cx, cy], places] = [flip(centre), talkers.map(({ at }) => flip(at))];
  const ends = [0, 1].map((axis) => [[cx, cy], ...places].map((place) => place[axis]));
  const [[left, top], [right, bottom]] = [Math.min, Math.max].map((pick) => ends.map((each) => pick(...each)));
  const unit = Math.max((right - left) / 1.7, bottom - top, 0.5) / 60;
  const magnify = (3.2 * unit) / Math.hypot(...microphones[0]);
  /** @type {(text: string | number, x: number, y: number, name?: string) => SVGElement} */
  const words = (text, x, y, name) =>
    svg("text", { transform: `translate(${x} ${y}) scale(${unit / 1.8})`, class: name }, text);
  const paths = places.map(([x, y]) => svg("path", { class: "sound", d: `M${x} ${y}L${cx} ${cy}` }));
  const people = places.map(([x, y], n) =>
    svg(
      "g",
      audible
        ? { ...pressable(`talkers ${n + 1}`), role: "button", tabindex: 0, "aria-label": `Hear talker ${n + 1}` }
        : {},
      svg("circle", { cx: x, cy: y, r: 8 * unit, fill: talkers[n].colour }),
      words(audible ? n + 1 : "?", x, y + 2.6 * unit, "inverse"),
      audible && words(`Talker ${n + 1}`, x, y + (y > cy ? 14.5 : -10.5) * unit),
    ),
  );
  const array = svg(
    "g",
    { ...pressable("microphone 1"), role: "button", tabindex: 0, "aria-label": "Hear the microphones" },
    svg("circle", { class: "array", cx, cy, r: 7.5 * unit }),
    microphones.map(([x, y]) =>
      svg("circle", { class: "dot", cx: cx + x * magnify, cy: cy - y * magnify, r: 1.9 * unit }),
    ),
    // Between talkers who stand all around there is room only for a short word.
    words(`${microphones.length} ${bottom > cy ? "mics" : "microphones"}`, cx, cy + 14.5 * unit),
  );
  const viewBox = [left - 22 * unit, top - 18 * unit, right - left + 44 * unit, bottom - top + 36 * unit].join(" ");
  return svg("svg", { class: "room", viewBox }, paths, array, people);
}

/** @param {{model: Model<Params>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const root = h("div", { class: "parts" });

  /** @type {(pick: string | number) => Properties} */
  const pressable = (pick) => ({
    "aria-pressed": String(model.heard === `${pick}`),
    onclick: () => model.send_msg(pick),
    onkeydown: (/** @type {KeyboardEvent} */ { key, target }) =>
      key === "Enter" && target instanceof SVGElement && model.send_msg(pick),
  });
  /** @type {(name: string, pick: string | number, peaks: number[], colour: string) => HTMLElement} */
  const track = (name, pick, peaks, colour) =>
    h(
      "button",
      { ...pressable(pick), "aria-label": `Hear ${name.toLowerCase()}` },
      icon("play"),
      h("b", {}, name),
      waveform(peaks, colour),
    );
  /** @type {(title: string, hint: string, ...body: Children) => HTMLElement} */
  const part = (title, hint, ...body) => h("section", {}, h("h3", {}, title), h("p", {}, hint), h("div", {}, ...body));

  function draw() {
    const [scene, { microphones = [], voices = [] }] = [model.scene, model.waves];
    const waiting = scene.running ? "Separating…" : "Run to get the voices back";
    const promise = h(
      "button",
      { class: "promise", disabled: scene.running, onclick: () => model.send_msg("run") },
      waiting,
    );
    const seen = scene.known ? "Seen from above. Click a talker to hear." : "Where they stood is not known.";
    redraw(root, [
      part("1. People talk in a room", seen, room(scene, pressable)),
      part(
        "2. Microphones hear a mixture",
        "Each records everyone at once. Click to hear.",
        microphones.map((peaks, m) => track(`Microphone ${m + 1}`, `microphone ${m + 1}`, peaks, "currentColor")),
      ),
      part(
        "3. Unweave separates the voices",
        voices.length ? "From the mixture alone. Click to hear." : "From the mixture alone.",
        voices.length ? voices.map((peaks, n) => track(`Source ${n + 1}`, n, peaks, scene.colours[n])) : promise,
      ),
    ]);
  }

  model.on(["scene", "waves", "heard"], draw);
  draw();
  return root;
}
