// What the player and the lanes draw alike.

import { h } from "./dom.js";

const STEPS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600];

/** @type {(canvas: HTMLCanvasElement, levels: ArrayBuffer, rows: number, colours: string[]) => void} */
export function paint(canvas, levels, rows, colours) {
  const stops = colours.map((colour) => [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16)));
  const shades = Array.from({ length: 256 }, (_, level) => {
    const at = (level / 256) * (stops.length - 1);
    const [low, high] = stops.slice(Math.floor(at));
    return [...low.map((value, c) => value + (at % 1) * (high[c] - value)), 255];
  });
  const words = new Uint32Array(Uint8Array.from(shades.flat()).buffer);
  const pixels = Uint32Array.from(new Uint8Array(levels), (level) => words[level]);
  const picture = new ImageData(new Uint8ClampedArray(pixels.buffer), pixels.length / rows, rows);
  Object.assign(canvas, { width: picture.width, height: rows }).getContext("2d")?.putImageData(picture, 0, 0);
}

/** @type {(start: number, end: number, most: number, side: string, unit: string) => HTMLElement[]} */
export function ticks(start, end, most, side, unit) {
  const step = STEPS.find((size) => (end - start) / size <= most) ?? end;
  const first = Math.ceil(start / step);
  const values = Array.from(
    { length: Math.ceil(end / step - 0.3) - first },
    (_, n) => +((first + n) * step).toFixed(2),
  );
  return values.map((at) => h("span", { style: `${side}:${(100 * (at - start)) / (end - start)}%` }, `${at}${unit}`));
}
