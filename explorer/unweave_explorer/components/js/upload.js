import { h, icon, keepAttributes } from "./dom.js";
import { sender } from "./sending.js";

/** @param {{model: Model<{text: string, accept: string, multiple: boolean}>, view: View}} panel */
export function render({ model, view }) {
  keepAttributes(model, view);
  const words = h("span");
  const chooser = h("input", { type: "file", accept: model.accept, multiple: model.multiple });
  const send = sender(model, (percent) => words.replaceChildren(`Uploading ${percent}%`));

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
  model.on("text", draw);
  draw();
  return button;
}
