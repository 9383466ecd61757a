// Sentences whose words are coloured by a value, which the mouse and the keyboard can both read.
import { classes, decimal, h, percent } from "./dom.js";

/** The value that gets the full colour. */
export function scaleOf(values) {
  return values.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) || 1;
}

export function heat(value, scale, flags = {}) {
  const strength = Math.min(Math.abs(value) / scale, 1);
  return { class: classes({ heat: true, below: value < 0, ...flags }), style: `--heat:${strength.toFixed(2)}` };
}

/**
 * One tab stop; the arrow keys walk along the words. `flags(place)` adds classes, and `tips` replaces the values'
 * own. With `choose` the words are buttons, pressed if they are among `chosen`.
 */
export function sentence(words, { label, values = [], scale = scaleOf(values), tips, flags, chosen = [], choose }) {
  const stop = chosen.find(place => place < words.length) ?? 0;
  const spans = words.map((text, place) => {
    const tip = tips?.[place] ?? (place < values.length ? decimal(values[place], scale < 0.2 ? 3 : 2) : null);
    const properties = {
      ...heat(values[place] ?? 0, scale, { word: true, ...flags?.(place) }),
      role: choose ? "button" : "img",
      tabindex: place === stop ? 0 : -1,
      "data-value": values[place],
      "data-tip": tip,
      "aria-label": tip ? `${text} (${tip})` : text,
      "aria-pressed": choose ? chosen.includes(place) : null,
      onclick: choose ? () => choose(place) : null,
    };
    return [h("span", properties, text), " "];
  });
  return h("p", { class: "sentence", dir: "auto", role: "group", "aria-label": label, onkeydown: walk }, spans);
}

function walk(event) {
  const word = event.target;
  const line = event.currentTarget;
  const rightToLeft = getComputedStyle(line).direction === "rtl";
  const next = {
    [rightToLeft ? "ArrowLeft" : "ArrowRight"]: word.nextElementSibling,
    [rightToLeft ? "ArrowRight" : "ArrowLeft"]: word.previousElementSibling,
    Home: line.firstElementChild,
    End: line.lastElementChild,
  }[event.key];
  const presses = word.onclick && ["Enter", " "].includes(event.key);
  if (event.altKey || event.metaKey || !(next || presses)) return;
  event.preventDefault();
  if (next) next.focus();
  else word.click();
}

/** For values that are never `signed`, such as a head's size, it starts at zero. */
export function legend(scale, signed = true) {
  const ramp = h("span", { class: classes({ ramp: true, signed }) });
  return h("span", { class: "legend" }, signed ? decimal(-scale) : "0", ramp, `${signed ? "+" : ""}${decimal(scale)}`);
}

export function shareBar(label, share) {
  const filled = h("span", { style: `width:${(100 * Math.max(share, 0)).toFixed(1)}%` });
  const figure = h("span", {}, percent(share));
  return h("div", { class: "share" }, h("span", {}, label), h("span", { class: "bar" }, filled), figure);
}

/** Show the `data-tip` of whatever is pointed at or has the focus. */
export function showTips() {
  const tip = h("div", { id: "tip", popover: "manual", "aria-hidden": true });
  document.body.append(tip);
  const point = target => {
    const owner = target?.closest?.("[data-tip]");
    tip.hidePopover();
    if (!owner) return;
    tip.textContent = owner.dataset.tip;
    tip.showPopover();
    const box = owner.getBoundingClientRect();
    tip.style.top = `${box.top - tip.offsetHeight - 4}px`;
    tip.style.left = `${Math.max(4, Math.min(box.left, innerWidth - tip.offsetWidth - 4))}px`;
  };
  for (const name of ["pointerover", "focusin"]) addEventListener(name, event => point(event.target));
  addEventListener("focusout", () => point(null));
  addEventListener("scroll", () => point(document.querySelector(":focus-visible")), true);
  addEventListener("keydown", event => event.key === "Escape" && point(null));
}
