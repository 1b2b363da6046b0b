// The items that mostly show something.

KINDS.text = (item) => h("p", { class: item.style }, item.lead && h("b", {}, item.lead, " "), item.text);

KINDS.logo = (item) => {
  const strand = (d, stroke) => svg("path", { d, stroke, fill: "none", "stroke-width": 2.6, "stroke-linecap": "round" });
  return h("h1", {},
    svg("svg", { viewBox: "0 0 36 24", width: 36, height: 24, "aria-hidden": "true" },
      strand("M2 15C8 19 11 4 20 4H34", "#56b4e9"),
      strand("M2 12C6 4 10 20 16 14S22 12 34 12", "#e69f00"),
      strand("M2 8C9 7 11 20 20 20H34", "#2cc79b")),
    item.text);
};

KINDS.progress = (item) =>
  h("div", { class: `progress ${item.state}`, title: item.text },
    h("p", { role: "status" }, h("b", {}, item.text), h("span", {}, item.detail)),
    h("div", {}, h("i", { style: `width:${100 * item.value}%` })));

KINDS.caption = (item) =>
  h("div", { class: "caption" }, h("h2", {}, item.text),
    item.values.map(([colour, text, tip]) => h("span", { title: tip }, dot(colour), text)));

// A bar from 0 to 1 for each row, with a warning below `low`.
KINDS.meters = (item) =>
  h("div", { class: "meters" }, item.rows.map(({ text, value, colour }) =>
    h("p", {}, h("span", {}, text),
      h("div", { role: "meter", "aria-label": text, "aria-valuenow": value, "aria-valuemax": 1, style: `--low:${100 * item.low}%` },
        h("i", { style: `width:${100 * value}%;background:${colour}` })),
      h("span", {}, value.toFixed(2)),
      h("b", {}, value < item.low && item.warning))));

KINDS.fold = (item, { send }) =>
  pressable({ class: "fold", "aria-expanded": String(item.value) }, () => send(!item.value), icon("later"),
    item.text, h("small", {}, item.detail));

// Rows have a `key` and `cells`. They may have a tick box and a cross, and a click opens them.
KINDS.table = (item, { send }) => {
  const row = ({ key, cells, ticked, chosen, style }) => {
    const open = () => send(["open", key]);
    const tick = item.tick && h("input", {
      type: "checkbox", checked: ticked, "aria-label": `${item.tick} ${cells[0]}`,
      onclick: (event) => (event.stopPropagation(), send([event.target.checked ? "tick" : "untick", key])),
    });
    return h("tr", { class: `${chosen ? "chosen" : ""} ${style ?? ""}`, onclick: open },
      tick && h("td", {}, tick),
      h("td", {}, pressable({ class: "plain" }, open, cells[0])),
      cells.slice(1).map((cell) => h("td", {}, cell)),
      h("td", {}, cross(`Remove ${cells[0]}`, () => send(["remove", key]))));
  };
  const head = item.columns && h("tr", {}, [item.tick, ...item.columns, ""].map((name) => h("th", {}, name)));
  return h("div", { class: `table ${item.style}`, "data-scrolls": true },
    h("table", {}, h("thead", {}, head), h("tbody", {}, item.rows.map(row))));
};

KINDS.break = () => null;
