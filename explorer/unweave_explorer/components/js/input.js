// Keys, and clicks that must not be lost.

import { within } from "./help.js";

const TYPING = "input:not([type=checkbox], [type=file]), textarea";

function focused() {
  let node = document.activeElement;
  while (node?.shadowRoot?.activeElement) node = node.shadowRoot.activeElement;
  return /** @type {HTMLElement | null} */ (node);
}

/**
 * Leaving a field sends its value, and the answer may redraw or move the button that is being
 * pressed. So the field is left only with the click, just before the button acts.
 * @param {HTMLElement} page
 */
export function protectClicks(page) {
  const interrupts = (/** @type {Event} */ event) => within(event, "button") && focused()?.matches(TYPING);
  // The second click of a double one would delete whatever has moved up.
  page.addEventListener(
    "click",
    (event) => event.detail > 1 && within(event, ".cross:not(.add)") && event.stopPropagation(),
    true,
  );
  page.addEventListener("mousedown", (event) => interrupts(event) && event.preventDefault(), true);
  page.addEventListener("click", (event) => interrupts(event) && focused()?.blur(), true);
  // JupyterLab takes keys for its own shortcuts.
  page.addEventListener("focusin", () => document.activeElement?.setAttribute("data-lm-suppress-shortcuts", "true"));
}

/**
 * Pass on the keys that no control takes. Space presses only a button that was reached by keys.
 * @param {(key: string) => void} press
 */
export function listenToKeys(press) {
  let tabbing = false;
  addEventListener("pointerdown", () => (tabbing = false), true);
  addEventListener("keydown", (event) => {
    const [key, control] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
    tabbing ||= key === "tab";
    if (key === "escape") return press(key);
    if (
      within(event, TYPING) ||
      event.altKey ||
      (tabbing && within(event, key === " " ? "button, input, select" : "select"))
    )
      return;
    if (control ? key !== "z" : !/^[ ?0-9bnprsx]$/.test(key)) return;
    event.preventDefault();
    if (!tabbing) focused()?.blur();
    if (!event.repeat || key === "s") press(control ? (event.shiftKey ? "redo" : "undo") : key);
  });
}
