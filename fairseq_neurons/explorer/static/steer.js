// Controllers: edits that were learned to change a property, such as tense.
import { h } from "../shared/dom.js";
import { sentence } from "../shared/words.js";
import { slider, toggle, toggled } from "./controls.js";
import { findEdit, inDecoder, putEdit, quoted, toggleEdit } from "./edits.js";
import { state, update } from "./state.js";

const STRONGEST = 3;  // times the tuned strength

export function steerView({ model, site, translation }) {
  if (!model.controllers.length) {
    return h("p", { class: "note" }, "This model has no controllers. Make some with ", h("code", {}, "fairseq-neurons-control"),
      ", and give their folder to ", h("code", {}, "--results"), ".");
  }
  const source = translation.answer?.source ?? [];
  const at = inDecoder(site.name) ? [] : state.at.filter(place => place < source.length);
  const choose = place => update({ at: toggled(at, place), ...(inDecoder(site.name) && { site: "", unit: null, order: "" }) });
  return [
    h("p", {}, "A controller is an edit that was tuned to change one property of a word’s translation. Its own rule picks the words, unless you click some here."),
    sentence(source, { label: "Words to steer", chosen: at, choose }),
    h("h2", { class: "caption" }, at.length > 0 ? `Steer at ${quoted(at, source)}` : "Steer where the rule says"),
    h("ul", { class: "controllers" }, model.controllers.map(controller => controllerRow(controller, at))),
  ];
}

function controllerRow({ name, title, strength, caution }, at) {
  const edit = { op: "steer", controller: name, words: at.length > 0 ? at : null, strength };
  const applied = findEdit(edit);
  const range = { label: `Strength of ${title}`, low: 0, high: STRONGEST * strength, step: 0.05, value: applied?.strength ?? 0 };
  return h("li", {},
    toggle(title, Boolean(applied), () => toggleEdit(edit)),
    slider(range, (value, passing) => putEdit({ ...edit, strength: value }, passing)),
    h("span", { class: "note" }, `tuned: ${strength}`),
    caution && h("span", { class: "note caution" }, caution));
}
