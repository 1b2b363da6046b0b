import { h, icon, keepAttributes } from "./dom.js";

const CHUNK = 1_500_000; // bytes

/** @param {{model: Model<{text: string, accept: string, multiple: boolean}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const words = h("span");
  const chooser = h("input", { type: "file", accept: model.accept, multiple: model.multiple });
  /** @type {Map<number, (wanted: boolean) => void>} */
  const waiting = new Map();
  let latest = 0;

  /** Each message waits for the server to ask for more. A later upload takes over from this one. */
  async function send(/** @type {File[]} */ files) {
    const [upload, total] = [++latest, files.reduce((sum, file) => sum + file.size, 0)];
    const wanted = (/** @type {object} */ message) =>
      new Promise((resolve) => {
        waiting.set(upload, resolve);
        model.send_msg({ upload, ...message });
      });
    let sent = 0;
    if (!(await wanted({ total }))) return;
    for (const file of files) {
      for (let offset = 0; !offset || offset < file.size; offset += CHUNK) {
        const data = await file
          .slice(offset, offset + CHUNK)
          .arrayBuffer()
          .catch(() => null);
        if (!data) return wanted({ error: true });
        const last = file === files.at(-1) && offset + CHUNK >= file.size;
        if (!(await wanted({ chunk: { name: file.name, first: !offset, last, data } }))) return;
        sent += data.byteLength;
        words.textContent = `Uploading ${Math.round((100 * sent) / total)}%`;
      }
    }
  }

  /** @param {FileList | null | undefined} chosen */
  async function take(chosen) {
    const files = [...(chosen ?? [])].slice(0, model.multiple ? undefined : 1);
    chooser.value = "";
    if (files.length) await send(files);
    draw();
  }

  function draw() {
    words.textContent = model.text;
    chooser.ariaLabel = model.text;
  }

  const button = h("label", { class: "button" }, icon("up"), words, chooser);
  chooser.onchange = () => take(chooser.files);
  button.ondragover = (event) => event.preventDefault();
  button.ondrop = (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  };
  model.on("msg:custom", (/** @type {{upload: number, wanted: boolean}} */ reply) =>
    waiting.get(reply.upload)?.(reply.wanted),
  );
  model.on("text", draw);
  draw();
  return button;
}
