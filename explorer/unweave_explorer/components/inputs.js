// The controls that take a value.

KINDS.button = (item, { send }) =>
  pressable(
    { class: `button ${item.style ?? ""}`, disabled: item.disabled, "aria-label": item.text || item.tip },
    () => send(null),
    icon(item.icon),
    item.text,
  );

KINDS.select = (item, { send }) =>
  h(
    "select",
    { "aria-label": item.label ?? item.tip, onchange: (event) => send(item.options[event.target.selectedIndex][0]) },
    item.options.map(([value, text]) => h("option", { selected: value === item.value }, String(text))),
  );

KINDS.choice = (item, { send }) =>
  h(
    "div",
    { class: item.style ?? "segments", role: "group", "aria-label": item.label },
    item.options.map(([value, text, more = {}]) =>
      pressable(
        { "aria-pressed": String(value === item.value), title: more.tip, disabled: more.disabled },
        () => send(value),
        dot(more.colour),
        text,
        more.detail && h("small", {}, more.detail),
      ),
    ),
  );

const input = (item, properties) =>
  h("input", { "aria-label": item.label ?? item.tip, value: item.value, placeholder: item.empty, ...properties });

KINDS.entry = (item, { send }) => input(item, { type: "text", onchange: (event) => send(event.target.value) });

KINDS.number = (item, { send }) => {
  const onchange = ({ target }) => send(target.value === "" ? null : Number(target.value));
  return input(item, { type: "number", min: item.min, max: item.max, step: item.step ?? "any", onchange });
};

KINDS.toggle = (item, { send }) =>
  input(item, { type: "checkbox", checked: item.value, onchange: (event) => send(event.target.checked) });

// The value shows while the handle moves, and is sent when it is released.
KINDS.slider = (item, { send }) => {
  const place = item.log ? Math.log10 : Number;
  const read = ({ value }) => (item.log ? Number((10 ** value).toPrecision(2)) : Number(value));
  const box = KINDS.number({ ...item, label: `${item.label}, typed`, step: item.log ? "any" : item.step }, { send });
  const range = input(item, {
    type: "range",
    min: place(item.min),
    max: place(item.max),
    step: item.step,
    oninput: ({ target }) => (box.value = read(target)),
    onchange: ({ target }) => send(read(target)),
  });
  range.value = place(item.value);
  return h("div", { class: "slider" }, range, box);
};

KINDS.lags = (item, { send }) => {
  const without = (lag) => item.value.filter((other) => other !== lag);
  const chip = (lag) =>
    h("span", { class: "lag" }, h("b", {}, lag), h("small", {}, `${+(lag * item.ms).toFixed(1)} ms`),
      cross(`Remove lag ${lag}`, () => send(without(lag).join())));
  const onchange = ({ target }) => send([...item.value, target.value].join());
  const next = Math.max(0, ...item.value) + 2;
  return h("div", { class: "lags" }, item.value.map(chip),
    h("span", { class: "lag more" },
      h("input", { type: "text", placeholder: next, "aria-label": "New lag", onchange }),
      pressable({ class: "cross", "aria-label": "Add a lag", title: "Add this lag", onmousedown: (event) => event.preventDefault() },
        (event) => {
          const entry = event.currentTarget.previousSibling;
          entry.onchange = null;
          send([...item.value, entry.value || next].join());
        }, "+")));
};

KINDS.upload = (item, { upload }) => {
  const words = h("span", {}, item.text);
  const take = async (files) => {
    await upload([...files], (share) => (words.textContent = `Uploading ${Math.round(100 * share)}%`));
    words.textContent = item.text;
    chooser.value = "";
  };
  const chooser = h("input", {
    type: "file", accept: item.accept, multiple: item.multiple, "aria-label": item.label ?? item.text,
    onchange: ({ target }) => take(target.files),
  });
  return h("label", {
    class: `button upload ${item.style ?? ""}`,
    ondragover: (event) => event.preventDefault(),
    ondrop: (event) => (event.preventDefault(), take(event.dataTransfer.files)),
  }, icon("up"), words, chooser);
};

// execCommand, because a class's server on plain HTTP has no navigator.clipboard.
KINDS.copy = (item) =>
  pressable({ class: "button" }, ({ currentTarget: node }) => {
    const text = (item.link ? location.origin + location.pathname : "") + item.value;
    const area = h("textarea", { style: "position:fixed;opacity:0" }, text);
    document.body.append(area);
    area.select();
    document.execCommand("copy");
    area.remove();
    node.style.minWidth = `${node.offsetWidth}px`;
    node.textContent = "Copied";
    setTimeout(() => (node.textContent = item.text), 1200);
  }, item.text);

KINDS.menu = (item, { send, upload }) => {
  const close = () => (menu.open = false);
  const entry = ([value, text]) => pressable({}, () => (close(), send(value)), text);
  const own = KINDS.upload({ text: item.own, accept: item.accept }, { upload: (...all) => (close(), upload(...all)) });
  const menu = h("details", { class: "menu" },
    h("summary", { class: "button" }, item.text, icon("later")),
    h("div", { class: "backdrop", onclick: close }),
    h("nav", {}, item.options.map(entry), own));
  return menu;
};
