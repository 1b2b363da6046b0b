// The floor plan, in metres with y upwards. Talkers and the array move by pointer or arrow keys.

import { h, keepAttributes, redraw, svg } from "./dom.js";

/** @typedef {{at: number[], voice: string, colour: string}} Talker */
/** @typedef {{size: number[], centre: number[], microphones: number[][], talkers: Talker[]}} Room */

const DRAG = 5; // pixels, from which a press is no click
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, 0.1], ArrowDown: [0, -0.1] };

/**
 * Let a node be moved from `start`, and report where it is left.
 * @type {(node: SVGGElement, start: number[], depth: number, report: (at: number[]) => void) => SVGGElement}
 */
function movable(node, start, depth, report) {
  let at = start;
  /** @type {PointerEvent | null} */
  let press = null;
  const place = () => node.setAttribute("transform", `translate(${at[0]} ${depth - at[1]})`);
  const move = (/** @type {number[]} */ from, /** @type {number[]} */ by) => {
    at = from.map((value, axis) => Number((value + by[axis]).toFixed(2)));
    place();
  };
  node.onpointerdown = (event) => {
    press = event;
    node.setPointerCapture(event.pointerId);
  };
  node.onpointermove = (event) => {
    if (!press) return;
    const [x, y] = [event.clientX - press.clientX, press.clientY - event.clientY];
    const pixels = node.getScreenCTM()?.a ?? 1;
    if (at !== start || Math.hypot(x, y) >= DRAG) move(start, [x / pixels, y / pixels]);
  };
  node.onpointerup = node.onkeyup = () => {
    press = null;
    if (at !== start) report(at);
  };
  node.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    move(at, ARROWS[event.key]);
  };
  place();
  return node;
}

/** @type {(room: Room, send: (message: unknown) => void) => SVGSVGElement} */
function plan(room, send) {
  const [width, depth] = room.size;
  const unit = Math.max(width / 1.3, depth) / 100;
  /** @type {(text: string | number, x: number, y: number, more?: Properties) => SVGElement} */
  const words = (text, x, y, more) =>
    svg("text", { transform: `translate(${x} ${y}) scale(${unit / 2.4})`, "text-anchor": "middle", ...more }, text);
  /** @type {(talker: number | null, label: string, at: number[], ...shapes: Children) => SVGElement} */
  const figure = (talker, label, at, ...shapes) => {
    const node = svg("g", { class: "movable", tabindex: 0, role: "button", "aria-label": label }, ...shapes);
    return movable(node, at, depth, (point) => send([talker, ...point]));
  };
  /** @type {(length: number, path: (metre: number) => string) => string} */
  const lines = (length, path) => Array.from({ length: Math.ceil(length) }, (_, metre) => path(metre)).join("");
  const grid = lines(width, (x) => `M${x} 0V${depth}`) + lines(depth, (y) => `M0 ${depth - y}H${width}`);
  const reach = Math.hypot(...room.microphones[0]);
  const magnify = Math.max(1, (2.6 * unit) / reach);
  const array = [
    svg("circle", { class: "array", r: reach * magnify + 3 * unit }),
    ...room.microphones.map(([x, y]) =>
      svg("circle", { class: "microphone", cx: x * magnify, cy: -y * magnify, r: 1.4 * unit }),
    ),
    words("microphones", 0, reach * magnify + 8.5 * unit),
  ];
  const talkers = room.talkers.map(({ at, voice, colour }, n) => {
    const disc = svg("circle", { r: 4.6 * unit, fill: colour });
    const names = [words(n + 1, 0, 1.8 * unit, { class: "inverse" }), words(voice, 0, -6.4 * unit)];
    return figure(n, `Talker ${n + 1}`, at, disc, names);
  });
  return svg(
    "svg",
    { class: "plan", viewBox: [-9 * unit, -2 * unit, width + 12 * unit, depth + 11 * unit].join(" ") },
    svg("rect", { class: "floor", width, height: depth }),
    svg("path", { class: "metres", d: grid }),
    words(`${width} m`, width / 2, depth + 7 * unit),
    svg("g", { transform: `translate(${-3 * unit} ${depth / 2}) rotate(-90)` }, words(`${depth} m`, 0, 0)),
    figure(null, "Microphone array", room.centre, array),
    talkers,
  );
}

/** @param {{model: Model<{room: Room}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const root = h("div");
  const draw = () => redraw(root, [plan(model.room, (message) => model.send_msg(message))]);
  model.on("room", draw);
  draw();
  return root;
}
