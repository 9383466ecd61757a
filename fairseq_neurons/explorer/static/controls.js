// The small controls that every view uses.
import { h } from "../shared/dom.js";
import { save } from "./state.js";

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

/** Hands over its text on Enter, on leaving it, and whenever the typing pauses. */
export function textBox(properties, enter) {
  const flush = ({ target }) => {
    clearTimeout(target.timer);
    if (target.value !== target.given.value) enter(target.value);
  };
  const oninput = event => {
    clearTimeout(event.target.timer);
    if (!event.isComposing) event.target.timer = setTimeout(flush, TYPING_MS, { target: event.target });
  };
  return h("input", { type: "text", dir: "auto", autocomplete: "off", oninput, onchange: flush, ...properties });
}

/** A slider with a box for the exact number. `move(value, passing)` hears of each step. */
export function slider({ id, label, low, high, value, step }, move) {
  const range = h("input", {
    id, type: "range", "aria-label": label, min: Math.min(low, value), max: Math.max(high, value), step, value,
    oninput: event => move(event.target.valueAsNumber, true),
    onpointerup: save,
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

/** What `view` makes of a question's answer; or its problem; or, before the first answer, a line of waiting. */
export function reply(question, waiting, view) {
  const { answer, asked, problem, busy } = question;
  let content = busy && h("p", { class: "note waiting", role: "status" }, waiting);
  if (answer) content = view(answer, asked);
  else if (problem && !busy) content = problemLine(problem);
  return h("div", { class: "reply", "aria-busy": busy, "data-waiting": answer && waiting }, content);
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
