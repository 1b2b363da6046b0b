// One audio element plays every track, so that a change of track keeps the position.

const HEAT = [[13, 16, 33], [45, 23, 96], [114, 31, 129], [183, 55, 121], [241, 96, 93], [254, 176, 120], [252, 253, 191]];
const SHADES = Array.from({ length: 256 }, (_, level) => {
  const at = (level / 256) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(at));
  return [...low.map((value, c) => value + (at % 1) * (high[c] - value)), 255];
});

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

function paint(canvas, levels, rows) {
  const picture = new ImageData(levels.length / rows, rows);
  levels.forEach((level, index) => picture.data.set(SHADES[level], 4 * index));
  Object.assign(canvas, { width: picture.width, height: rows }).getContext("2d").putImageData(picture, 0, 0);
}

function ticks(end, most, side, unit) {
  const step = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600].find((size) => end / size <= most);
  const values = Array.from({ length: Math.ceil(end / step - 0.3) }, (_, n) => +(n * step).toFixed(1));
  return values.map((value) => h("span", { style: `${side}:${(100 * value) / end}%` }, `${value}${unit}`));
}

export function render({ model }) {
  const audio = h("audio", { loop: true });
  const [canvas, head, time, note] = [h("canvas"), h("i", { class: "head" }), h("time"), h("p", { class: "note" })];
  const [times, frequencies] = [h("div", { class: "times" }), h("div", { class: "frequencies" })];
  const toggle = pressable({ class: "toggle" }, () => play(!model.playing));
  const onclick = (event) => seek((event.offsetX / canvas.clientWidth) * seconds);
  const onkeydown = ({ key }) => seek(audio.currentTime + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0));
  const screen = h("div", { class: "screen", tabindex: 0, title: "Click to play from here", onclick, onkeydown }, canvas, head, note);
  let seconds = 0;

  function follow() {
    head.style.transform = `translateX(${(canvas.clientWidth * audio.currentTime) / (seconds || 1)}px)`;
    time.textContent = `${clock(audio.currentTime)} / ${clock(seconds)}`;
  }

  function seek(position) {
    audio.currentTime = Math.max(0, Math.min(position, seconds));
    follow();
  }

  function play(wanted) {
    model.playing = wanted;
    toggle.replaceChildren(icon(wanted ? "pause" : "play"));
    toggle.ariaLabel = wanted ? "Pause playback" : "Play";
    // The next track may arrive before this one has started, which aborts the start.
    if (wanted) audio.play().catch((error) => error.name === "AbortError" || play(false));
    else audio.pause();
  }

  function load() {
    const { wav, levels, rows, top } = model.clip ?? {};
    const position = audio.currentTime;
    seconds = model.clip?.seconds ?? 0;
    toggle.disabled = canvas.hidden = head.hidden = !wav;
    setTimeout(URL.revokeObjectURL, 10_000, audio.src); // a request for it may still be on its way
    if (wav) {
      audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
      paint(canvas, new Uint8Array(levels), rows);
    } else {
      audio.removeAttribute("src");
      audio.load();
    }
    times.replaceChildren(...(wav ? ticks(seconds, 12, "left", " s") : []));
    frequencies.replaceChildren(...(wav ? ticks(top / 1000, 4, "bottom", " kHz") : []));
    seek(position < seconds ? position : 0);
    play(Boolean(wav) && model.playing);
  }

  const timer = setInterval(() => audio.paused || follow(), 40);
  const explain = () => (note.textContent = model.note);
  model.on("remove", () => (clearInterval(timer), audio.pause()));
  model.on("clip", load);
  model.on("note", explain);
  load();
  explain();
  return h("div", { class: "transport" }, h("div", { class: "deck" }, toggle, time, form(model)), frequencies, screen, times, audio);
}
