import { watchConnection } from "./connection.js";
import { h } from "./dom.js";
import { nameControls, offerHelp, within } from "./help.js";
import { listenToKeys, protectClicks } from "./input.js";

/** @typedef {Model<{owned: boolean, query: string, theme: string, system_dark: boolean, large: boolean}>} Browser */
/** @typedef {{download?: string, chunk?: ArrayBuffer, left?: number, expect?: number, replace?: string}} Message */

const token = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");

/** @type {(name: string, chunks: Blob[]) => void} */
function save(name, chunks) {
  const href = URL.createObjectURL(new Blob(chunks));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** By execCommand, because a class's server on plain HTTP has no navigator.clipboard. */
function copy(/** @type {string} */ text) {
  const area = h("textarea", { style: "position:fixed;opacity:0" }, text);
  document.body.append(area);
  area.select();
  document.execCommand("copy");
  area.remove();
}

/** Tell the server who this is. A tab that was duplicated has its original's storage, but never left. */
function greet(/** @type {Browser} */ model) {
  const original = sessionStorage.unweaveTab ?? "";
  const returning = Boolean(sessionStorage.unweaveLeft);
  localStorage.unweaveVisitor ??= token();
  if (!returning) sessionStorage.unweaveTab = token();
  sessionStorage.removeItem("unweaveLeft");
  addEventListener("pagehide", () => sessionStorage.setItem("unweaveLeft", "yes"));
  model.send_msg({
    greet: { secret: localStorage.unweaveVisitor, tab: sessionStorage.unweaveTab, original, returning },
  });
}

/** The address holds the settings, and Back goes through them. Theme and type size are remembered. */
function keepSettings(/** @type {Browser} */ model) {
  model.on(
    "query",
    () => model.query === location.search || history.pushState(null, "", location.pathname + model.query),
  );
  addEventListener("popstate", () => model.send_msg({ link: location.search }));
  model.theme = localStorage.unweaveTheme ?? "";
  model.large = Boolean(localStorage.unweaveLarge);
  model.on("theme", () => localStorage.setItem("unweaveTheme", model.theme));
  model.on("large", () => localStorage.setItem("unweaveLarge", model.large ? "yes" : ""));
  if (!document.querySelector("meta[name=viewport]")) {
    document.head.append(h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }));
  }
}

/** @param {{model: Browser, view: View}} panel */
export function render({ model, view }) {
  const [page, system] = [view.parent.el, matchMedia("(prefers-color-scheme: dark)")];
  const help = offerHelp(page);
  const connection = model.owned ? watchConnection(view, () => model.send_msg({ ping: true })) : null;
  /** @type {Blob[]} */
  const chunks = [];
  let naming = 0;

  const followSystem = () => Object.assign(model, { system_dark: system.matches });
  const name = () => {
    clearTimeout(naming);
    naming = setTimeout(nameControls, 120, page);
  };
  system.onchange = followSystem;
  followSystem();
  view.model.document.on_change(name);
  model.on("after_layout", name);
  protectClicks(page);
  page.addEventListener("click", (event) => {
    const button = within(event, "[data-copy]");
    if (!button) return;
    copy((button.dataset.link ? location.origin + location.pathname : "") + button.dataset.copy);
    help.say("Copied", button);
  });
  model.on("msg:custom", (/** @type {Message} */ message) => {
    if (message.download && message.chunk) {
      model.send_msg({ received: true });
      chunks.push(new Blob([message.chunk]));
      if (message.left) help.say(`Downloading: ${Math.ceil(message.left / 1e6)} MB to go`, page);
      else save(message.download, chunks.splice(0));
      connection?.heard();
    } else if (message.replace !== undefined) history.replaceState(null, "", location.pathname + message.replace);
    else connection?.heard(message.expect);
  });
  if (model.owned) {
    keepSettings(model);
    greet(model);
    listenToKeys((key) => {
      if (key === "?" || key === "escape") help.toggle(key === "?" ? undefined : false);
      if (key === " ") dispatchEvent(new Event("unweave:play"));
      else model.send_msg({ key });
    });
  }
  return h("div", {}, help.tip, connection?.banner);
}
