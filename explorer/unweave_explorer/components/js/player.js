// One audio element plays every track, so that a change of track keeps the position.

import { h, icon } from "./dom.js";

/** @typedef {{wav: ArrayBuffer, levels: ArrayBuffer, rows: number, top: number, seconds: number}} Clip */

const HEAT = ["0d1021", "2d1760", "721f81", "b73779", "f1605d", "feb078", "fcfdbf"].map((colour) =>
  [0, 2, 4].map((at) => Number.parseInt(colour.slice(at, at + 2), 16)),
);
const SHADES = Array.from({ length: 256 }, (_, level) => {
  const at = (level / 256) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(at));
  return [...low.map((value, c) => value + (at % 1) * (high[c] - value)), 255];
});
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600];
const GRACE = 250; // ms for which the last track plays on while the next one loads

const clock = (/** @type {number} */ seconds) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

/** @type {(canvas: HTMLCanvasElement, levels: Uint8Array, rows: number) => void} */
function paint(canvas, levels, rows) {
  const picture = new ImageData(levels.length / rows, rows);
  for (let index = 0; index < levels.length; index++) picture.data.set(SHADES[levels[index]], 4 * index);
  Object.assign(canvas, { width: picture.width, height: rows }).getContext("2d")?.putImageData(picture, 0, 0);
}

/** @type {(end: number, most: number, side: string, unit: string) => HTMLElement[]} */
function ticks(end, most, side, unit) {
  const step = STEPS.find((size) => end / size <= most) ?? end;
  const values = Array.from({ length: Math.ceil(end / step - 0.3) }, (_, n) => +(n * step).toFixed(1));
  return values.map((value) => h("span", { style: `${side}:${(100 * value) / end}%` }, `${value}${unit}`));
}

/** @param {{model: Model<{clip: Partial<Clip>, caption: string, note: string, playing: boolean}>}} panel */
export function render({ model }) {
  const audio = h("audio", { loop: true });
  const [canvas, head, time] = [h("canvas"), h("i", { class: "head" }), h("time")];
  const [note, caption] = [h("p", { class: "note" }), h("p", { class: "caption" })];
  const [times, frequencies] = [h("div", { class: "times" }), h("div", { class: "frequencies" })];
  const toggle = h("button", { class: "toggle", title: "Play or pause (space)", onclick: () => play(!model.playing) });
  const slider = { class: "screen", tabindex: 0, role: "slider", "aria-label": "Position in seconds" };
  const screen = h("div", slider, canvas, frequencies, head, caption, note);
  let [seconds, silencing] = [0, 0];

  function follow() {
    head.style.transform = `translateX(${(canvas.clientWidth * audio.currentTime) / (seconds || 1)}px)`;
    time.textContent = clock(audio.currentTime);
  }

  function seek(/** @type {number} */ position) {
    audio.currentTime = Math.max(0, Math.min(position, seconds));
    Object.assign(screen, { ariaValueNow: audio.currentTime.toFixed(1), ariaValueMax: seconds.toFixed(1) });
    follow();
  }

  function play(/** @type {boolean} */ wanted) {
    if (!toggle.firstChild || wanted !== model.playing) toggle.replaceChildren(icon(wanted ? "pause" : "play"));
    model.playing = wanted;
    toggle.ariaLabel = wanted ? "Pause playback" : "Play";
    // The next track may arrive before this one has started, which aborts the start.
    if (wanted && !note.textContent) audio.play().catch((error) => error.name === "AbortError" || play(false));
    else audio.pause();
  }

  function label() {
    const shown = (/** @type {Clip} */ clip) => [
      ticks(clip.seconds, Math.max(screen.clientWidth / 80, 3), "left", " s"),
      ticks(clip.top / 1000, Math.max(screen.clientHeight / 17, 1), "bottom", " kHz"),
    ];
    const [along, up] = model.clip?.wav ? shown(/** @type {Clip} */ (model.clip)) : [[], []];
    times.replaceChildren(...along);
    frequencies.replaceChildren(...up);
    follow();
  }

  function load() {
    const [{ wav, levels, rows }, position] = [model.clip ?? {}, audio.currentTime];
    seconds = model.clip?.seconds ?? 0;
    toggle.disabled = canvas.hidden = head.hidden = !wav;
    setTimeout(URL.revokeObjectURL, 10_000, audio.src); // a request for it may still be on its way
    if (wav && levels && rows) {
      audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
      paint(canvas, new Uint8Array(levels), rows);
    } else {
      audio.removeAttribute("src");
      audio.load();
    }
    label();
    seek(position < seconds ? position : 0);
    play(Boolean(wav) && model.playing);
  }

  function explain() {
    const show = () => {
      note.textContent = model.note;
      play(model.playing);
    };
    clearTimeout(silencing);
    caption.textContent = model.caption;
    if (model.note && !note.textContent) silencing = setTimeout(show, GRACE);
    else show();
  }

  const timer = setInterval(() => audio.paused || follow(), 40);
  const press = () => toggle.click();
  screen.onclick = (event) => seek(((event.clientX - screen.getBoundingClientRect().x) / screen.clientWidth) * seconds);
  screen.onkeydown = ({ key }) => key.startsWith("Arrow") && seek(audio.currentTime + (/Left|Down/.test(key) ? -1 : 1));
  new ResizeObserver(label).observe(screen);
  addEventListener("unweave:play", press);
  model.on("remove", () => {
    clearInterval(timer);
    removeEventListener("unweave:play", press);
    audio.pause();
  });
  model.on("clip", load);
  model.on(["note", "caption"], explain);
  load();
  explain();
  return h("div", { class: "parts" }, h("div", { class: "transport" }, toggle, time), screen, times, audio);
}
