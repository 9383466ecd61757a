// The sentence, its translation with and without the edits, and the reasons for one output word.
import { classes, h, percent } from "../shared/dom.js";
import { scaleOf, sentence, shareBar } from "../shared/words.js";
import { field, marked, menu, problemLine, reply, textBox } from "./controls.js";
import { inDecoder } from "./edits.js";
import { state, update } from "./state.js";

export function translationPanel(scene) {
  const box = textBox({ id: "sentence", value: scene.text, placeholder: "Type a sentence" },
    text => ({ text, word: null, output: null, at: [] }));
  return h("section", { id: "translation", class: "panel", "aria-label": "Translation" },
    field("Sentence", box),
    scene.request
      ? reply(scene.translation, "Translating…", answer => versions(scene, answer))
      : h("p", { class: "note" }, "Type a sentence to see its translation."));
}

function versions(scene, answer) {
  const { source, untouched, edited, problem } = answer;
  const explained = state.before || !edited ? untouched : edited;
  const word = explained.words[state.output];
  const method = scene.model.methods.find(each => each.name === state.method) ?? scene.model.methods[0];
  const asked = { method: method?.name, ...(explained !== edited && { edits: [] }) };
  const attribution = word && method && scene.askUnderEdits("attribution", asked, { outlives: [], ready: scene.translation.fresh });
  const shares = (attribution?.fresh && attribution.answer?.words[state.output]) || { source: [], target: [] };
  const scale = scaleOf([...shares.source, ...shares.target]);

  const version = (shown, title) => {
    const values = shown === explained ? shares.target.slice(0, state.output) : [];
    const line = sentence(shown.words.map(each => each.text), {
      label: title, values, scale,
      tips: shown.words.map((each, place) => wordTip(each, values[place])),
      flags: place => ({ changed: shown.words[place].changed && shown === edited, replaced: shown.words[place].changed && shown !== edited }),
      chosen: shown === explained && word ? [state.output] : [],
      choose: place => chooseOutput(place, shown !== edited && Boolean(edited), shown === explained),
    });
    return h("div", { id: shown === edited ? "edited" : "untouched", class: "version" }, h("h2", { class: "caption" }, title), line);
  };
  const sourceLine = sentence(source, {
    label: "Source", values: shares.source, scale, tips: shares.source.map(percent),
    chosen: [state.word].filter(place => place !== null), choose: place => chooseSource(scene, place),
  });
  return [
    h("div", { id: "source", class: "version" }, h("h2", { class: "caption" }, "Source"), sourceLine),
    version(untouched, edited ? "Untouched" : "Translation"),
    edited && version(edited, edited.line === untouched.line ? "Edited: no word has changed" : "Edited"),
    problem && problemLine(problem),
    word ? reasons(scene, word, method, attribution) : h("p", { class: "note" },
      "Click a word of the translation to see why it was chosen, or a source word to see which neurons it excites."),
  ];
}

function wordTip({ probability, changed }, share) {
  const parts = [changed && "changed", `probability ${percent(probability)}`, share !== undefined && `share ${percent(share)}`];
  return parts.filter(Boolean).join(", ");
}

function chooseOutput(place, before, sameVersion) {
  update({ output: sameVersion && state.output === place ? null : place, before });
}

function chooseSource(scene, place) {
  if (state.word === place) return update({ word: null, at: [] });
  const side = inDecoder(scene.site.name) ? { site: "encoder", unit: null, order: "" } : {};
  update({ word: place, at: [place], search: "", view: "neurons", ...side });
}

function reasons(scene, word, method, attribution) {
  const options = scene.model.methods.map(each => ({ value: each.name, label: each.title }));
  const pieces = word.pieces.map(piece => h("div", {},
    word.pieces.length > 1 && h("h4", {}, "In place of its piece ", h("bdi", {}, piece.text)),
    piece.alternatives.map(([text, probability]) =>
      shareBar(h(text === piece.text ? "strong" : "span", { dir: "auto" }, text), probability))));
  return h("div", { id: "reasons" },
    h("h3", {}, "Why “", h("bdi", {}, word.text), "”? ", h("span", { class: "note" }, `probability ${percent(word.probability)}`)),
    method && h("div", { class: "row" }, field("Colour the words behind it by", menu("method", options, method.name, name => update({ method: name })))),
    method && reply(attribution, "Tracing…", () => h("p", { class: "note" }, "The deeper the orange, the larger a word’s share. Blue words spoke against it.")),
    h("h4", {}, "What the model would have written here"),
    h("div", { class: "pieces" }, pieces));
}

/** On a narrow screen, the translation stays in sight while a slider further down is dragged. */
export function translationBar({ translation }) {
  const shown = translation.answer?.edited ?? translation.answer?.untouched;
  return h("p", { id: "bar", class: classes({ stale: !translation.fresh }), role: "status", dir: "auto", "aria-atomic": true },
    h("span", {}, marked(shown?.words ?? [])));
}
