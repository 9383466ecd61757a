// The card of one neuron, feature or head: its values on the sentence, the controls that edit it, and what the corpus says.
// The controls are drawn from the state and never from an answer, so they act on the open unit however slow the server is.
import { bestMatch, corpusFacts, isSparse, unitNoun } from "../shared/card.js";
import { decimal, h } from "../shared/dom.js";
import { legend, scaleOf, sentence } from "../shared/words.js";
import { reply, slider, toggle, toggled } from "./controls.js";
import { controlOf, inDecoder, quoted } from "./edits.js";
import { heatGrid, shareCell } from "./grid.js";
import { ask } from "./server.js";
import { state, update } from "./state.js";

const REACH = 10;  // times the largest value seen: one neuron seldom changes a translation from inside its own range

/** `open` is `{model, site, heads, unit}`. */
export function unitCard(scene, open, wait) {
  const facts = ask("facts", { ...open, wait }, { outlives: ["unit", "wait"] });
  const values = ask("values", scene.request && { ...open, text: scene.text });
  const { entry, largest } = (facts.asked?.unit === open.unit && facts.answer) || {};
  const name = `${unitNoun(open.site, open.heads)} ${open.unit}`;
  const ofCorpus = answer => answer.entry ? corpusFacts(answer.entry) : h("p", { class: "note" }, answer.note);
  return h("article", { id: "card", "aria-label": name },
    h("header", { class: "row" }, h("h2", {}, name), entry && bestMatch(entry)),
    scene.sentence && onSentence(scene, open, name, values.answer?.values ?? [], largest),
    reply(values, open.heads ? "Reading the sentence…" : "", ({ attention }) => attention && attentionGrid(attention)),
    reply(facts, "Reading the corpus…", ofCorpus));
}

function onSentence(scene, { site, heads, unit }, name, values, largest) {
  // The list's first unit is open without having been chosen, and an edit chooses it.
  const control = controlOf({ site, [heads ? "heads" : "neurons"]: [unit] }, scene, { unit });
  const { edit, words } = control;
  const at = edit ? control.places : state.at.filter(place => place < words.length);
  const moveTo = places => edit ? control.put({ op: edit.op, value: edit.value }, places) : update({ unit, at: places });
  const erased = Boolean(edit) && edit.op !== "set";
  const erase = () => erased ? control.remove() : control.put({ op: heads ? "erase-heads" : "erase" }, at);
  const scale = largest || scaleOf(values);
  const signed = !heads && !isSparse(site);
  const title = `${heads ? "The size of its output" : "Its value"} on the untouched ${inDecoder(site) ? "translation" : "sentence"}`;
  const place = at.length > 0 ? `${inDecoder(site) ? "after" : "at"} ${quoted(at, words)}` : "everywhere";
  const range = {
    id: "value", label: `Value of ${name}`, ...rangeOf(scale, signed), disabled: !largest && !values.length,
    value: edit ? edit.value ?? 0 : meanOf(values, at),
  };
  return [
    h("div", { class: "row" }, h("h3", { class: "caption" }, title), h("span", { class: "push" }, legend(scale, signed))),
    h("div", { id: "values", class: scene.outdated ? "stale" : null }, sentence(words, { label: title, values, scale, chosen: at, choose: word => moveTo(toggled(at, word)) })),
    h("div", { class: "editor" },
      h("div", { class: "row" },
        h("strong", {}, `${erased ? "Erased" : heads ? "Edit" : "Set it"} ${place}`),
        at.length > 0 && h("button", { class: "quiet", onclick: () => moveTo([]) }, "Everywhere"),
        toggle("Erase", erased, erase, { id: "erase", class: "push" })),
      !heads && slider(range, (value, dragging) => control.put({ op: "set", value }, at, { dragging })),
      h("p", { class: "note" },
        !heads && largest > 0 && `In the corpus it stays ${signed ? "within ±" : "between 0 and "}${decimal(largest)}. `,
        "Click words above to edit only there.",
        inDecoder(site) && " In the decoder, an edit changes what follows the word.")),
  ];
}

function rangeOf(scale, signed) {
  const high = Number((REACH * scale).toPrecision(1));
  return { low: signed ? -high : 0, high, step: 10 ** (Math.floor(Math.log10(high)) - 2) };
}

function meanOf(values, places) {
  const own = values.filter((_, place) => !places.length || places.includes(place));
  return Number((own.reduce((sum, value) => sum + value, 0) / (own.length || 1)).toPrecision(2));
}

function attentionGrid({ rows, columns, weights }) {
  return [
    h("h3", { class: "caption" }, "Where it attends, after reading the word of each row"),
    heatGrid("Attention", columns, rows.map((label, row) => ({ label, cells: weights[row].map(shareCell) }))),
  ];
}
