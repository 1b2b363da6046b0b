export function render({ model }) {
  const random = [...crypto.getRandomValues(new Uint8Array(16))];
  localStorage.unweaveVisitor ??= random.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  model.secret = localStorage.unweaveVisitor;
  model.on("query", () => history.replaceState(null, "", location.pathname + model.query));
  return document.createElement("span");
}
