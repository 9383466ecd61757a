// The small controls that every view uses.
import { classes, h } from "../shared/dom.js";
import { endGesture, update } from "./state.js";

const TYPING_MS = 300;

export function field(label, control) {
  return h("label", { class: "field" }, h("span", { class: "caption" }, label), control);
}

/** `options` are `{value, label, group}`. */
export function menu(id, options, value, choose) {
  const option = each => h("option", { value: each.value }, each.label);
  const groups = [...new Set(options.map(each => each.group))].map(group => {
    const own = options.filter(each => each.group === group).map(option);
    return group ? h("optgroup", { label: group }, own) : own;
  });
  return h("select", { id, value, onchange: event => choose(event.target.value) }, groups);
}

/** `changeOf(text)` enters the state whenever the typing pauses. All that is typed until Enter, or leaving it, is one change. */
export function textBox(properties, changeOf) {
  const flush = box => {
    clearTimeout(box.timer);
    if (box.isConnected && box.value !== box.given.value) update(changeOf(box.value), { gesture: properties.id });
  };
  const oninput = ({ target, isComposing }) => {
    clearTimeout(target.timer);
    if (!isComposing) target.timer = setTimeout(flush, TYPING_MS, target);
  };
  const finish = ({ target }) => {
    flush(target);
    endGesture();
  };
  return h("input", { type: "text", dir: "auto", autocomplete: "off", oninput, onchange: finish, ...properties });
}

/** A slider with a box for the exact number. `move(value, dragging)` hears of each step. Its ends stay put while it is held. */
export function slider({ id, label, low, high, value, step, disabled = false }, move) {
  const old = document.getElementById(id);
  const held = old?.ariaLabel === label && old.matches(":focus, :active");
  const ends = held ? old.given : { min: low, max: high, step };
  const range = h("input", {
    id, type: "range", "aria-label": label, min: Math.min(ends.min, value), max: Math.max(ends.max, value), step: ends.step,
    value, disabled,
    oninput: event => move(event.target.valueAsNumber, true),
    onpointerdown: endGesture, onpointerup: endGesture,
  });
  const exact = h("input", {
    type: "number", "aria-label": `${label}, exactly`, step: "any", value,
    onchange: ({ target }) => Number.isFinite(target.valueAsNumber) && move(target.valueAsNumber, false),
  });
  return h("div", { class: "slider" }, range, exact);
}

export function toggle(label, pressed, onclick, properties = {}) {
  return h("button", { "aria-pressed": pressed, onclick, ...properties }, label);
}

/** What `view` makes of an answer, dimmed if that is an earlier one; or its problem; or a line of waiting. */
export function reply({ answer, problem, fresh, busy }, waiting, view) {
  let content = busy && waiting !== "" && h("p", { class: "note waiting", role: "status" }, waiting);
  if (answer) content = view(answer);
  else if (problem) content = problemLine(problem);
  const stale = Boolean(answer) && !fresh;
  return h("div", { class: classes({ reply: true, stale }), "aria-busy": busy, "data-waiting": stale && busy && waiting }, content);
}

export function problemLine(problem, ...more) {
  return h("p", { class: "problem", role: "alert" }, problem, more);
}

/** `words` are `{text, changed}`. */
export function marked(words) {
  return words.map(word => [word.changed ? h("mark", {}, word.text) : word.text, " "]);
}

export function toggled(places, place) {
  return places.includes(place) ? places.filter(each => each !== place) : [...places, place].sort((a, b) => a - b);
}
