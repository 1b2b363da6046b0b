// Recording from the browser, untouched by its echo cancellation, noise suppression and gain control.

import { h, icon, keepAttributes } from "./dom.js";
import { sender } from "./sending.js";

const LONGEST = 300; // s
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: { ideal: 2 } };
const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([channels]) {
    if (channels.length) this.port.postMessage(channels);
    return true;
  }
})`;
const INSECURE =
  "Browsers allow recording only on localhost and over HTTPS, and this address is neither. Record with another app, and add the file in the Room tab under “Add own voices”.";
const REFUSED =
  "The browser was not allowed to use the microphone. Allow it for this site, with the icon beside the address, and press Record again.";
const ABSENT = "No microphone was found. Connect one, and press Record again.";
const BUSY = "The microphone cannot be used. Close any other program that has it, and press Record again.";
/** @type {Record<string, string>} */
const CAUSES = {
  NotAllowedError: REFUSED,
  SecurityError: REFUSED,
  NotFoundError: ABSENT,
  OverconstrainedError: ABSENT,
};

/** A 32-bit float WAV file, from blocks that each have an array per channel. */
function wav(/** @type {Float32Array[][]} */ blocks, /** @type {number} */ rate) {
  const channels = Math.max(1, ...new Set(blocks.map((block) => block.length)));
  const samples = new Float32Array(channels * blocks.reduce((sum, [first]) => sum + first.length, 0));
  let at = 0;
  for (const block of blocks) {
    for (let n = 0; n < block[0].length * channels; n++)
      samples[at++] = (block[n % channels] ?? block[0])[Math.floor(n / channels)];
  }
  const [long, short] = [Uint32Array, Uint16Array];
  const format = [long.of(16), short.of(3, channels), long.of(rate, 4 * rate * channels), short.of(4 * channels, 32)];
  const size = samples.byteLength;
  return new File(["RIFF", long.of(36 + size), "WAVEfmt ", ...format, "data", long.of(size), samples], "recording.wav");
}

/** @param {{model: Model<{text: string}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const [words, level, problem] = [h("span"), h("i", { class: "level" }), h("p", { role: "alert" })];
  const button = h("button", { onclick: () => (stop ? stop() : start()) }, level, icon("record"), words);
  problem.onclick = () => problem.replaceChildren();
  const send = sender(model, (percent) => show(`Sending ${percent}%`));
  /** @type {(() => void) | null} */
  let stop = null;

  function show(text = model.text, loudness = 0) {
    words.textContent = text;
    level.style.width = `${100 * Math.sqrt(loudness)}%`;
    button.classList.toggle("on", Boolean(stop));
    button.disabled = !stop && text !== model.text;
  }

  async function start() {
    problem.textContent = isSecureContext ? "" : INSECURE;
    if (!isSecureContext) return;
    show("Asking for the microphone…");
    const context = new AudioContext();
    try {
      await context.audioWorklet.addModule(URL.createObjectURL(new Blob([TAP], { type: "text/javascript" })));
      record(context, await navigator.mediaDevices.getUserMedia({ audio: RAW }));
    } catch (error) {
      context.close();
      problem.textContent = CAUSES[/** @type {Error} */ (error).name] ?? BUSY;
      show();
    }
  }

  function record(/** @type {AudioContext} */ context, /** @type {MediaStream} */ stream) {
    /** @type {Float32Array[][]} */
    const blocks = [];
    const [tap, [track]] = [new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 }), stream.getAudioTracks()];
    let [length, peak] = [0, 0];
    tap.port.onmessage = ({ data }) => {
      blocks.push(data);
      length += data[0].length;
      peak = Math.max(peak, ...data[0].map(Math.abs));
    };
    const timer = setInterval(() => {
      show(`Stop recording (${(length / context.sampleRate).toFixed(0)} s)`, Math.min(peak, 1));
      peak = 0;
      if (length > LONGEST * context.sampleRate) stop?.();
    }, 100);
    stop = track.onended = async () => {
      stop = track.onended = null;
      clearInterval(timer);
      track.stop();
      await context.close();
      if (blocks.length) await send([wav(blocks, context.sampleRate)]);
      show();
    };
    context.createMediaStreamSource(stream).connect(tap);
    dispatchEvent(new Event("unweave:pause")); // or the page would record itself
  }

  model.on("remove", () => stop?.());
  show();
  return h("div", {}, button, problem);
}
