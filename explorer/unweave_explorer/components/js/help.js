// Help by click or touch, and what Bokeh's widgets do not tell screen readers.

import { h } from "./dom.js";

const KEYS = `Click or touch anything for what it means. Press ? or Esc to go on.

Space plays and pauses; 0 is the mixture, 1 to 9 the sources, and N the noise.
R runs, P pauses, S steps, and X stops.
Ctrl+Z undoes, and Ctrl+Shift+Z redoes.
B folds the sidebar away; Esc ends an enlarged view.`;

/** @type {(event: Event, selector: string) => HTMLElement | undefined} */
export const within = (event, selector) =>
  /** @type {HTMLElement[]} */ (event.composedPath()).find((node) => node.matches?.(selector));

/**
 * A label explains its control when it is clicked. In help mode everything does, and nothing acts.
 * @type {(page: HTMLElement) => {tip: HTMLElement, say: (words: string, at: Element) => void, toggle: (on?: boolean) => void}}
 */
export function offerHelp(page) {
  const tip = h("div", { class: "tip", role: "status", hidden: true });
  let [helping, fading] = [false, 0];

  function say(/** @type {string} */ words, /** @type {Element} */ at) {
    const { left, top, bottom } = at.getBoundingClientRect();
    Object.assign(tip, { textContent: words, hidden: false });
    const below = bottom + tip.offsetHeight + 6 < innerHeight;
    tip.style.left = `${Math.max(6, Math.min(left, innerWidth - tip.offsetWidth - 6))}px`;
    tip.style.top = `${below ? bottom + 4 : Math.max(top - tip.offsetHeight - 4, 0)}px`;
    clearTimeout(fading);
    if (!helping) fading = setTimeout(() => toggle(false), 1000 + 50 * words.length);
  }

  function toggle(on = !helping) {
    helping = on;
    tip.hidden = true;
    if (on) say(KEYS, descendants(page).find((node) => node.matches("[data-name=help]")) ?? page);
  }

  for (const type of ["pointerdown", "mousedown", "click"]) {
    page.addEventListener(
      type,
      (event) => {
        const [titled, asked] = [within(event, "[title]"), within(event, "[data-name=help]")];
        if (helping && !asked) {
          event.preventDefault();
          event.stopPropagation();
        }
        if (type === "pointerdown" && !helping) tip.hidden = true;
        if (type !== "click") return;
        if (asked) toggle();
        else if (titled && (helping || within(event, "label[for], .label, .bk-slider-title, h2, abbr")))
          say(titled.title, titled);
      },
      true,
    );
  }
  return { tip, say, toggle };
}

/** @type {(root: Element | ShadowRoot) => Element[]} */
function descendants(root) {
  const own = "shadowRoot" in root && root.shadowRoot ? root.shadowRoot : root;
  return [...own.querySelectorAll("[class*=bk-]:not(.bk-Figure), .noUi-handle")].flatMap((node) => [
    node,
    ...(node.shadowRoot ? descendants(node) : []),
  ]);
}

/** Say which of a group of buttons is chosen, and what a slider is called. */
export function nameControls(/** @type {HTMLElement} */ page) {
  for (const node of descendants(page)) {
    const root = /** @type {ShadowRoot} */ (node.getRootNode());
    if (node.matches(".noUi-handle"))
      node.ariaLabel = root.querySelector(".bk-slider-title")?.textContent?.split(":")[0] ?? "";
    else if (node.matches(".bk-btn") && root.host.role === "group")
      node.ariaPressed = String(node.matches(".bk-active"));
  }
}
