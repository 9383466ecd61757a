// Where the model carries the difference between two sentences.
import { h } from "../shared/dom.js";
import { field, marked, reply, textBox } from "./controls.js";
import { heatGrid, shareCell } from "./grid.js";
import { ask } from "./server.js";
import { state } from "./state.js";

export function patchingView({ model, text, request }) {
  const other = state.other ?? (text === model.example ? model.other_example : "");
  const box = textBox({ id: "other", value: other, placeholder: "The same sentence with one word changed" }, typed => ({ other: typed }));
  return [
    h("p", {}, "Patching runs the untouched model on your sentence, with some states taken from a second sentence. ",
      "If the translation turns into the second one’s, those states carry the difference."),
    field("Second sentence", box),
    reply(ask("patching", request && other.trim() && { ...request, other }, { outlives: ["text", "other"] }), "Patching…", patchingMap),
  ];
}

function patchingMap({ translations, decision, caution, maps }) {
  const map = ({ title, columns, rows }) => [
    h("h2", { class: "caption" }, title),
    heatGrid(title, columns, rows.map(row => ({ label: row.site, cells: row.effects.map(shareCell) })), "site"),
  ];
  return [
    h("dl", { class: "pairs" }, translations.map((words, place) =>
      [h("dt", {}, place ? "Second translation" : "First translation"), h("dd", { dir: "auto" }, marked(words))])),
    caution && h("p", { class: "notice" }, caution),
    h("p", { class: "note" }, decision),
    maps.map(map),
  ];
}
