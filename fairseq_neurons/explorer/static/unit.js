// The card of one neuron or head: its values on the sentence, the controls that edit it, and what the corpus says.
import { bestMatch, corpusFacts } from "../shared/card.js";
import { decimal, h } from "../shared/dom.js";
import { legend, scaleOf, sentence } from "../shared/words.js";
import { reply, slider, toggle, toggled } from "./controls.js";
import { findEdit, inDecoder, putEdit, quoted, toggleEdit } from "./edits.js";
import { heatGrid, shareCell } from "./grid.js";
import { ask } from "./server.js";
import { state, update } from "./state.js";

const REACH = 10;  // times the largest value seen: one neuron seldom changes a translation from inside its own range

export function unitCard(scene, unit, noun, wait) {
  const facts = ask("facts", { ...unit, wait });
  const values = ask("values", scene.text.trim() && { ...unit, text: scene.text });
  const entry = facts.answer?.entry;
  return h("article", { id: "card", "aria-label": `${noun} ${unit.unit}` },
    h("header", { class: "row" }, h("h2", {}, `${noun} ${unit.unit}`), entry && bestMatch(entry)),
    scene.text.trim() && reply(values, "Reading the sentence…", (answer, asked) => onSentence(asked, answer, facts.answer?.largest)),
    reply(facts, "Reading the corpus…", answer => entry ? corpusFacts(entry) : h("p", { class: "note" }, answer.note)));
}

function onSentence({ site, unit, heads }, { words, values, numbers, attention }, largest) {
  const scale = largest || scaleOf(values);
  const at = state.at.filter(place => place < words.length);
  const place = { site, words: at.length > 0 ? at.flatMap(word => numbers[word]) : null };
  const erase = heads ? { op: "erase-heads", heads: [unit], ...place } : { op: "erase", neurons: [unit], ...place };
  const title = `${heads ? "The size of its output" : "Its value"} on the untouched ${inDecoder(site) ? "translation" : "sentence"}`;
  const choose = word => update({ unit, at: toggled(at, word) });
  const now = (at.length > 0 ? at.map(word => values[word]) : values);
  const mean = now.reduce((sum, value) => sum + value, 0) / (now.length || 1);
  return [
    h("div", { class: "row" }, h("h3", { class: "caption" }, title), h("span", { class: "push" }, legend(scale, !heads))),
    h("div", { id: "values" }, sentence(words, { label: title, values, scale, chosen: at, choose })),
    h("div", { class: "editor" },
      h("div", { class: "row" },
        h("strong", {}, `${heads ? "Edit" : "Set it"} ${at.length > 0 ? `at ${quoted(at, words)}` : "everywhere"}`),
        at.length > 0 && h("button", { class: "quiet", onclick: () => update({ at: [] }) }, "Everywhere"),
        toggle("Erase", Boolean(findEdit(erase)), () => keepingOpen(unit, toggleEdit, erase), { class: "push" })),
      !heads && valueSlider(unit, { op: "set", neurons: [unit], ...place }, mean, scale),
      h("p", { class: "note" },
        !heads && largest > 0 && `In the corpus it stays within ±${decimal(largest)}. `,
        "Click words above to edit only there.",
        inDecoder(site) && " In the decoder, an edit changes what follows the word.")),
    attention && [
      h("h3", { class: "caption" }, "Where it attends, after reading the word of each row"),
      heatGrid("Attention", attention.columns, attention.rows.map((label, row) => ({
        label, cells: attention.weights[row].map(shareCell),
      }))),
    ],
  ];
}

function valueSlider(unit, edit, untouched, scale) {
  const reach = Number((REACH * scale).toPrecision(1));
  const step = 10 ** (Math.floor(Math.log10(reach)) - 2);
  const value = findEdit(edit)?.value ?? Number(untouched.toPrecision(2));
  return slider({ id: "value", label: `Value of neuron ${unit}`, low: -reach, high: reach, step, value },
    (moved, passing) => keepingOpen(unit, putEdit, { ...edit, value: moved }, passing));
}

/** The card of the list's first unit is open without having been chosen. An edit chooses it. */
function keepingOpen(unit, change, ...given) {
  state.unit = unit;
  change(...given);
}
