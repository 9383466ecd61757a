// What the model would say if it stopped at an earlier layer.
import { h, percent } from "../shared/dom.js";
import { marked, reply } from "./controls.js";
import { heatGrid } from "./grid.js";

const LOGIT_LENS = "The logit lens. Each column is a token of the translation. A cell holds that layer’s best guess at it, and is coloured by how likely the layer finds the real token.";

export function lensesView({ askUnderEdits }) {
  return [
    h("p", {}, "A lens shows what the model would write if it stopped at an earlier layer. Your edits apply."),
    reply(askUnderEdits("lenses"), "Looking through each layer…",
      answer => [decoderLens(answer.encoder), logitLens(answer.decoder)]),
  ];
}

function decoderLens({ layers, note }) {
  return [
    h("h2", {}, "Translating from each encoder layer"),
    h("p", { class: "note" }, note ?? "The DecoderLens. Marked words differ from the real translation."),
    layers.length > 0 && h("dl", { class: "pairs" },
      layers.map(({ site, words }) => [h("dt", {}, site), h("dd", { dir: "auto" }, marked(words))])),
  ];
}

function logitLens({ tokens, layers, note }) {
  const cell = ({ text, probability, real }) => ({ value: real, text: [h("bdi", {}, text), h("small", {}, percent(probability))] });
  return [
    h("h2", {}, "The next token, read from each decoder layer"),
    h("p", { class: "note" }, note ?? LOGIT_LENS),
    layers.length > 0 && heatGrid("Logit lens", tokens, layers.map(({ site, guesses }) => ({ label: site, cells: guesses.map(cell) })), "site"),
  ];
}
