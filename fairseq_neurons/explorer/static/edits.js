// The stack of edits, each as in an edits file: changing it, undoing a change, and listing it.
import { decimal, h } from "../shared/dom.js";
import { state, update } from "./state.js";

const SAME_DRAG_MS = 1000;
let changes = [];  // {before, after, target, time}; emptied when Back or a reload makes it useless

/** Two edits with one target are the same edit at two strengths. */
function targetOf({ op, site, neurons, heads, controller, words }) {
  return JSON.stringify([op, site, neurons, heads, controller, words ?? null]);
}

export function findEdit(like) {
  return state.edits.find(edit => targetOf(edit) === targetOf(like));
}

export function putEdit(edit, passing = false) {
  const old = findEdit(edit);
  const edits = old ? state.edits.map(each => each === old ? edit : each) : [...state.edits, edit];
  setEdits(edits, passing ? targetOf(edit) : null);
}

export function toggleEdit(edit) {
  const old = findEdit(edit);
  setEdits(old ? state.edits.filter(each => each !== old) : [...state.edits, edit]);
}

function setEdits(edits, dragged = null) {
  if (changes.at(-1)?.after !== state.edits) changes = [];
  const last = changes.at(-1);
  const continues = dragged && last?.target === dragged && Date.now() - last.time < SAME_DRAG_MS;
  const before = continues ? changes.pop().before : state.edits;
  changes.push({ before, after: edits, target: dragged, time: Date.now() });
  update({ edits }, { passing: Boolean(dragged) });
}

function remembersLastChange() {
  return changes.at(-1)?.after === state.edits;
}

function undo() {
  update({ edits: remembersLastChange() ? changes.pop().before : state.edits.slice(0, -1) });
}

export function editList(scene) {
  const items = state.edits.map(edit => {
    const text = describe(edit, scene);
    const remove = () => setEdits(state.edits.filter(each => each !== edit));
    const caution = scene.model.controllers.find(each => each.name === edit.controller)?.caution;
    return h("li", {}, h("span", {}, text, caution && h("span", { class: "note" }, ` ${caution}`)), h("button", { class: "quiet", "aria-label": `Remove: ${text}`, onclick: remove }, "✕"));
  });
  const canUndo = items.length > 0 || remembersLastChange();
  return h("section", { id: "edits", class: "panel", "aria-label": "Edits" },
    h("div", { class: "row" },
      h("h2", {}, "Edits"),
      h("button", { class: "push", disabled: !canUndo, onclick: undo }, "Undo"),
      h("button", { disabled: !items.length, onclick: () => setEdits([]) }, "Clear")),
    items.length > 0
      ? h("ol", {}, items)
      : suggestion(scene.model.controllers[0]));
}

function suggestion(controller) {
  const apply = () => putEdit({ op: "steer", controller: controller.name, words: null, strength: controller.strength });
  return [
    h("p", { class: "note" }, "None yet. Drag a neuron’s value, erase it, or apply a controller. Edits apply in order."),
    controller && h("button", { onclick: apply }, `Try steering ${controller.title}`),
  ];
}

function describe(edit, { model, translation }) {
  const controller = model.controllers.find(each => each.name === edit.controller);
  const what = {
    set: () => `Set neuron ${edit.neurons} of ${edit.site} to ${decimal(edit.value)}`,
    erase: () => `Erase neuron ${edit.neurons} of ${edit.site}`,
    "erase-heads": () => `Erase head ${edit.heads} of ${edit.site}`,
    steer: () => `Steer ${controller?.title ?? edit.controller}, strength ${decimal(edit.strength)},`,
  }[edit.op]();
  if (!edit.words) return `${what} ${edit.op === "steer" ? "where its rule says" : "everywhere"}`;
  if (inDecoder(edit.site)) return `${what} after token ${edit.words.join(", ")} of the translation`;
  return `${what} at ${quoted(edit.words, translation.answer?.source ?? [])}`;
}

export function quoted(places, words) {
  return places.map(place => place < words.length ? `“\u2068${words[place]}\u2069”` : `word ${place}`).join(", ");
}

export function inDecoder(site) {
  return String(site).startsWith("decoder");
}
