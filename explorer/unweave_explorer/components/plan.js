// The floor plan, in metres with y upwards. Talkers and the array move by pointer or arrow keys.

KINDS.plan = (item, { send }) => {
  const [width, depth] = item.size;
  const unit = Math.max(width / 1.3, depth) / 100;
  const place = (node, [x, y]) => node.setAttribute("transform", `translate(${x} ${depth - y})`);
  const words = (text, x, y, more) =>
    svg("text", { transform: `translate(${x} ${y}) scale(${unit / 2.4})`, "text-anchor": "middle", ...more }, text);

  const movable = (key, label, start, ...shapes) => {
    const node = svg("g", { class: "movable", tabindex: 0, role: "button", "aria-label": label }, shapes);
    let at = start;
    const move = (...point) => place(node, (at = point.map((value) => Number(value.toFixed(2)))));
    node.onpointerdown = (event) => node.setPointerCapture(event.pointerId);
    node.onpointermove = (event) => {
      if (!node.hasPointerCapture(event.pointerId)) return;
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plan.getScreenCTM().inverse());
      move(x, depth - y);
    };
    node.onpointerup = node.onkeyup = () => at !== start && send([key, ...at]);
    node.onkeydown = (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
      if (step) event.preventDefault(), move(at[0] + step[0] / 10, at[1] + step[1] / 10);
    };
    place(node, start);
    return node;
  };

  const lines = (length, path) => Array.from({ length: Math.ceil(length) }, (_, metre) => path(metre)).join("");
  const grid = lines(width, (x) => `M${x} 0V${depth}`) + lines(depth, (y) => `M0 ${depth - y}H${width}`);
  const reach = Math.hypot(...item.microphones[0]);
  const magnify = Math.max(1, (2.6 * unit) / reach);
  const plan = svg("svg", { class: "plan", viewBox: [-9 * unit, -2 * unit, width + 12 * unit, depth + 11 * unit].join(" ") },
    svg("rect", { class: "floor", width, height: depth }),
    svg("path", { class: "metres", d: grid }),
    words(`${width} m`, width / 2, depth + 7 * unit),
    svg("g", { transform: `translate(${-3 * unit} ${depth / 2}) rotate(-90)` }, words(`${depth} m`, 0, 0)),
    movable("array", "Microphone array", item.centre,
      svg("circle", { class: "array", r: reach * magnify + 3 * unit }),
      item.microphones.map(([x, y]) => svg("circle", { cx: x * magnify, cy: -y * magnify, r: 1.4 * unit })),
      words("microphones", 0, reach * magnify + 8.5 * unit)),
    item.talkers.map(({ at, voice, colour }, n) =>
      movable(n, `Talker ${n + 1}`, at,
        svg("circle", { r: 4.6 * unit, fill: colour }),
        words(n + 1, 0, 1.8 * unit, { class: "inverse" }),
        words(voice, 0, -6.4 * unit))));
  return plan;
};
