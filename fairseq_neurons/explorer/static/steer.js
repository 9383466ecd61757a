// Controllers: edits that were learned to change a property, such as tense.
import { h } from "../shared/dom.js";
import { sentence } from "../shared/words.js";
import { slider, toggle, toggled } from "./controls.js";
import { controlOf, quoted } from "./edits.js";

const STRONGEST = 3;  // times the tuned strength

export function steerView(scene) {
  if (!scene.model.controllers.length) {
    return h("p", { class: "note" }, "This model has no controllers. Make some with ", h("code", {}, "fairseq-neurons-control"),
      ", and give their folder to ", h("code", {}, "--results"), ".");
  }
  return [
    h("p", {}, "A controller is an edit that was tuned to change one property of a word’s translation. ",
      "Press one to steer the words that its rule picks, which are underlined, or click the words yourself."),
    h("ul", { class: "controllers", "aria-busy": scene.picks.busy }, scene.model.controllers.map(each => controllerRow(each, scene))),
  ];
}

function controllerRow({ name, title, strength, caution, file }, scene) {
  const { edit, words, places, put, remove } = controlOf({ controller: name }, scene);
  const steer = (value, at, options) => put({ op: "steer", strength: value }, at, options);
  const now = edit?.strength ?? strength;
  const picked = scene.picked && scene.picked[name];
  const range = { id: `strength-${name}`, label: `Strength of ${title}`, low: 0, high: STRONGEST * strength, step: 0.05, value: edit ? now : 0 };
  const line = sentence(words, {
    label: `Words to steer: ${title}`,
    flags: place => ({ marked: !places.length && picked?.includes(place) }),
    chosen: edit && !places.length ? picked ?? [] : places,
    choose: place => steer(now, toggled(places, place)),
  });
  return h("li", { "data-controller": name },
    h("div", {},
      toggle(title, Boolean(edit), () => edit ? remove() : steer(strength, [])),
      slider(range, (value, dragging) => steer(value, places, { dragging }))),
    h("div", { class: scene.outdated ? "stale" : null },
      line,
      h("p", { class: "note reach" }, reach(words, places, picked),
        places.length > 0 && h("button", { class: "quiet", onclick: () => steer(now, []) }, "Use its rule")),
      h("p", { class: "note" }, `Tuned strength: ${strength}. `, file ? ["From ", h("code", {}, file)] : "Shipped.")),
    caution && h("p", { class: "note caution" }, caution));
}

/** `picked` is null until it is known, and undefined for a controller that has no rule. */
function reach(words, places, picked) {
  if (places.length > 0) return `You chose ${quoted(places, words)}.`;
  if (picked === null) return "\u00a0";
  if (picked === undefined) return "It steers the whole sentence.";
  return picked.length > 0 ? `Its rule picks ${quoted(picked, words)}.` : "Its rule picks none: click one.";
}
