// Noticing that the server has gone, and coming back. A reload does that, as the server keeps the tab's work.

import { h } from "./dom.js";

const [PULSE, SILENT, DEAD] = [1500, 4000, 12_000]; // ms
const SLOWEST = 200; // bytes a millisecond, at which a large message still counts as on its way

/**
 * Ask the server for a sign of life now and then. The result is to be told of each.
 * @type {(view: View, ping: () => void) => {banner: HTMLElement, heard: (expected?: number) => void}}
 */
export function watchConnection(view, ping) {
  const words =
    "The connection to the server is lost. Nothing here works until it is back, which this page will notice.";
  const banner = h("div", { class: "lost", hidden: true }, h("p", { role: "alert" }, words));
  const script = document.querySelector("script[src*='bokeh']")?.getAttribute("src") ?? "";
  let [asked, patience, closed] = [0, 0, false];

  async function check() {
    const waited = asked ? Date.now() - asked - patience : 0;
    banner.hidden = !closed && waited < SILENT;
    if (closed || waited > DEAD) {
      const reply = await fetch(script, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(3000) }).catch(
        () => null,
      );
      if (reply?.ok && !banner.hidden) return location.reload();
    } else if (!asked) {
      asked = Date.now();
      ping();
    }
    setTimeout(check, PULSE);
  }

  view.model.document.on_event("connection_lost", () => {
    closed = true;
    banner.hidden = false;
  });
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  setTimeout(check, PULSE);

  function heard(expected = 0) {
    patience = expected / SLOWEST;
    if (!expected) asked = 0;
    banner.hidden = !closed;
  }

  return { banner, heard };
}
