// Keeps a form's nodes in step with `model.items`, redrawing only the items that have changed.

const CHUNK = 1_500_000; // bytes
const FOCUSABLE = "button, input, select, [tabindex]";

const base64 = (blob) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.readAsDataURL(blob);
  });

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function form(model) {
  const root = h("div", { class: `form ${model.layout}` });
  const drawn = new Map();
  let acknowledge = () => {};

  async function upload(name, files, report) {
    const total = files.reduce((sum, file) => sum + file.size, 0);
    let sent = 0;
    for (const [index, file] of files.entries()) {
      for (let offset = 0; !offset || offset < file.size; offset += CHUNK) {
        const part = file.slice(offset, offset + CHUNK);
        const last = index === files.length - 1 && offset + CHUNK >= file.size;
        model.send_msg({ name, chunk: { name: file.name, index, offset, data: await base64(part), total, last } });
        if (!(await new Promise((resolve) => (acknowledge = resolve)))) return;
        report((sent += part.size) / total);
      }
    }
  }

  function draw(item) {
    const { name } = item;
    const actions = { send: (value) => model.send_msg({ name, value }), upload: (...all) => upload(name, ...all) };
    const style = `--span:${item.span ?? 6}`;
    return h("div", { class: `item is-${item.kind}`, "data-name": name, title: item.tip, style },
      item.label && h("span", { class: "label" }, item.label),
      KINDS[item.kind](item, actions),
      item.error && h("p", { class: "error", role: "alert" }, item.error));
  }

  function replace(old, node) {
    const focused = [...old.querySelectorAll(FOCUSABLE)].indexOf(root.getRootNode().activeElement);
    const scrolled = old.querySelector("[data-scrolls]")?.scrollTop;
    for (const field of old.querySelectorAll("input")) field.onchange = null;
    old.replaceWith(node);
    if (scrolled) node.querySelector("[data-scrolls]").scrollTop = scrolled;
    node.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  }

  function update() {
    const names = new Set(model.items.map((item) => item.name));
    for (const [name, { node }] of drawn) if (!names.has(name)) drawn.delete(name), node.remove();
    model.items.forEach((item, index) => {
      const json = JSON.stringify(item);
      const old = drawn.get(item.name);
      const node = old?.json === json ? old.node : draw(item);
      if (old && node !== old.node) replace(old.node, node);
      if (root.children[index] !== node) root.insertBefore(node, root.children[index] ?? null);
      if (item.error && node !== old?.node) node.scrollIntoView({ block: "nearest" });
      drawn.set(item.name, { json, node });
    });
  }

  // JupyterLab takes keys for its own shortcuts, and swallows the Enter that commits a value.
  root.addEventListener("focusin", () => (document.activeElement.dataset.lmSuppressShortcuts = true));
  root.onkeyup = ({ key, target }) => key === "Enter" && target.matches("input") && (target.blur(), target.focus());
  model.on("items", update);
  model.on("msg:custom", (message) => (message.download ? save(message.download, message.content) : acknowledge(message.accepted)));
  update();
  return root;
}
