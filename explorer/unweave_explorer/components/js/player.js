// One audio element plays every track, so that a change of track keeps the position.

import { h, icon } from "./dom.js";
import { paint, ticks } from "./spectrogram.js";

/** @typedef {{wav: ArrayBuffer, levels: ArrayBuffer, rows: number, top: number, seconds: number}} Clip */

const GRACE = 250; // ms for which the last track plays on while the next one loads

const clock = (/** @type {number} */ seconds) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

/** @param {{model: Model<{clip: Partial<Clip>, caption: string, note: string, playing: boolean, loop: number[], heat: string[], channel: string}>}} panel */
export function render({ model }) {
  const audio = h("audio", { loop: true });
  const [canvas, head, time] = [h("canvas"), h("i", { class: "head" }), h("time")];
  const [note, caption] = [h("p", { class: "note" }), h("p", { class: "caption" })];
  const [times, frequencies] = [h("div", { class: "times" }), h("div", { class: "frequencies" })];
  const passage = h("i", { class: "passage" });
  const toggle = h("button", { class: "toggle", title: "Play or pause (space)", onclick: () => play(!model.playing) });
  const slider = { class: "screen", tabindex: 0, role: "slider", "aria-label": "Position in seconds" };
  const screen = h("div", slider, canvas, frequencies, passage, head, caption, note);
  let [seconds, silencing] = [0, 0];

  function follow() {
    const [from, to] = model.loop;
    if (model.playing && (audio.currentTime < from - 0.05 || audio.currentTime >= to)) audio.currentTime = from;
    dispatchEvent(new CustomEvent(`unweave:time:${model.channel}`, { detail: audio.currentTime }));
    head.style.transform = `translateX(${(canvas.clientWidth * audio.currentTime) / (seconds || 1)}px)`;
    time.textContent = clock(audio.currentTime);
  }

  function seek(/** @type {number} */ position) {
    audio.currentTime = Math.max(0, Math.min(position, seconds));
    Object.assign(screen, { ariaValueNow: audio.currentTime.toFixed(1), ariaValueMax: seconds.toFixed(1) });
    follow();
  }

  function play(/** @type {boolean} */ wanted) {
    const name = wanted ? "Pause playback" : "Play";
    if (toggle.ariaLabel !== name) toggle.replaceChildren(icon(wanted ? "pause" : "play"));
    toggle.ariaLabel = name;
    if (model.playing !== wanted) model.playing = wanted;
    // The next track may arrive before this one has started, which aborts the start.
    if (wanted && !note.textContent) audio.play().catch((error) => error.name === "AbortError" || play(false));
    else audio.pause();
  }

  function label() {
    const shown = (/** @type {Clip} */ clip) => [
      ticks(0, clip.seconds, Math.max(screen.clientWidth / 80, 3), "left", " s"),
      ticks(0, clip.top / 1000, Math.max(screen.clientHeight / 17, 1), "bottom", " kHz"),
    ];
    const [along, up] = model.clip?.wav ? shown(/** @type {Clip} */ (model.clip)) : [[], []];
    times.replaceChildren(...along);
    frequencies.replaceChildren(...up);
    passage.hidden = !model.loop.length;
    passage.style.inset = `0 ${100 - (100 * model.loop[1]) / seconds}% 0 ${(100 * model.loop[0]) / seconds}%`;
    follow();
  }

  function load() {
    const [{ wav, levels, rows }, position] = [model.clip ?? {}, audio.currentTime];
    seconds = model.clip?.seconds ?? 0;
    toggle.disabled = canvas.hidden = head.hidden = !wav;
    setTimeout(URL.revokeObjectURL, 10_000, audio.src); // a request for it may still be on its way
    if (wav && levels && rows) {
      audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
      paint(canvas, levels, rows, model.heat);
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
  const removed = new AbortController();
  /** @type {(name: string, act: (event: CustomEvent) => void) => void} */
  const heed = (name, act) =>
    addEventListener(`unweave:${name}`, /** @type {EventListener} */ (act), { signal: removed.signal });
  screen.onclick = (event) => seek(((event.clientX - screen.getBoundingClientRect().x) / screen.clientWidth) * seconds);
  screen.onkeydown = ({ key }) => key.startsWith("Arrow") && seek(audio.currentTime + (/Left|Down/.test(key) ? -1 : 1));
  new ResizeObserver(label).observe(screen);
  heed("play", () => toggle.click());
  heed("pause", () => play(false));
  heed(`seek:${model.channel}`, ({ detail }) => seek(detail));
  model.on("playing", () => play(model.playing));
  model.on("remove", () => {
    clearInterval(timer);
    removed.abort();
    audio.pause();
  });
  model.on("clip", load);
  model.on("loop", label);
  model.on(["note", "caption"], explain);
  load();
  explain();
  return h("div", { class: "parts" }, h("div", { class: "transport" }, toggle, time), screen, times, audio);
}
