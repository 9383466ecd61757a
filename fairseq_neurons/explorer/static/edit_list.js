// The list of edits in words, each with whether it acts.
import { decimal, h } from "../shared/dom.js";
import { unitNoun } from "../shared/card.js";
import { controlOf, inDecoder, quoted, wordsAt } from "./edits.js";
import { canUndo, state, undo, update } from "./state.js";

export function editList(scene) {
  return h("section", { id: "edits", class: "panel", "aria-label": "Edits" },
    h("div", { class: "row" },
      h("h2", {}, "Edits"),
      h("button", { class: "push", disabled: !canUndo(), onclick: undo }, "Undo"),
      h("button", { disabled: !state.edits.length, onclick: () => update({ edits: [] }) }, "Clear")),
    state.edits.length > 0 ? h("ol", {}, scene.placed.map(each => item(each, scene))) : suggestion(scene));
}

function item(placed, scene) {
  const { edit } = placed;
  const controller = scene.model.controllers.find(each => each.name === edit.controller);
  const text = `${what(edit, controller)} ${where(placed, scene)}`;
  const idle = placed.idle ?? foundIdle(placed, scene);
  const note = idle ? `Idle: ${idle}.` : controller?.caution;
  const remove = () => update({ edits: state.edits.filter(each => each !== edit) });
  return h("li", { class: idle ? "idle" : null },
    h("span", {}, text, note && h("span", { class: "note" }, ` ${note}`)),
    h("button", { class: "quiet", "aria-label": `Remove: ${text}`, onclick: remove }, "✕"));
}

/** What only running the model can tell. */
function foundIdle(placed, scene) {
  if (pickedBy(placed, scene)?.length === 0) return "its rule picks no word here, so click one under Steer";
  const unreached = placed.places && scene.translation.fresh && scene.translation.answer?.idle?.includes(scene.acting.indexOf(placed));
  return unreached ? "the edited translation ends before that word" : null;
}

function pickedBy({ edit }, { picked }) {
  return edit.op === "steer" && !edit.words && picked ? picked[edit.controller] : null;
}

function what(edit, controller) {
  if (edit.op === "steer") return `Steer ${controller?.title ?? edit.controller}, strength ${decimal(edit.strength)},`;
  const unit = `${unitNoun(edit.site, edit.op === "erase-heads")} ${edit.heads ?? edit.neurons} of ${edit.site}`;
  return edit.op === "set" ? `Set ${unit} to ${decimal(edit.value)}` : `Erase ${unit}`;
}

function where(placed, scene) {
  const { edit, places } = placed;
  const picked = pickedBy(placed, scene);
  if (picked?.length > 0) return `at ${quoted(picked, scene.sentence.source)}, by its rule`;
  if (!edit.words) return edit.op === "steer" && picked !== undefined ? "by its rule" : "everywhere";
  const words = places ? quoted(places, wordsAt(edit.site, scene.sentence)) : quoted(edit.words, edit.on?.split(" ") ?? []);
  return inDecoder(edit.site) ? `after ${words} of the translation` : `at ${words}`;
}

function suggestion(scene) {
  const [controller] = scene.model.controllers;
  const apply = () => controlOf({ controller: controller.name }, scene).put({ op: "steer", strength: controller.strength }, []);
  return [
    h("p", { class: "note" }, "None yet. Drag a neuron’s value, erase it, or apply a controller. Edits apply in order."),
    controller && h("button", { onclick: apply }, `Try steering ${controller.title}`),
  ];
}
