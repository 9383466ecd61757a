// Finding a neuron or a head of one site: by rank, by property, by word, or by the word that was clicked.
import { gist, unitNoun } from "../shared/card.js";
import { decimal, h, rove } from "../shared/dom.js";
import { understand } from "../shared/search.js";
import { field, menu, reply, textBox, toggle } from "./controls.js";
import { inDecoder } from "./edits.js";
import { ask } from "./server.js";
import { state, update } from "./state.js";
import { unitCard } from "./unit.js";

const PAGE = 50;
let listed = PAGE;

export function unitsView(scene) {
  const { site } = scene;
  const heads = site.heads > 0 && state.heads;
  const place = { model: scene.model.name, site: site.name, heads };
  // The list comes at once, and is asked for again when the tagger has found the units' properties.
  const corpus = ask("corpus", place);
  const wait = corpus.fresh;
  const search = state.search.trim() ? understand(state.search, corpus.answer?.orders ?? []) : null;
  const choices = { wait, order: state.order, search, count: listed, word: clickedWord(scene) };
  const list = ask("units", { ...place, ...choices }, { outlives: Object.keys(choices), ready: wait || !search });
  const groups = list.answer?.groups ?? [];
  const unit = state.unit ?? groups.flatMap(group => group.units)[0]?.unit ?? null;
  return [
    filters(scene, heads, list.answer),
    h("div", { class: "browser", "aria-busy": corpus.busy },
      h("div", { id: "units", class: "scroll", onkeydown: walk },
        reply(list, `Reading the corpus at ${site.name}…`, () => unitLists(groups, unitNoun(site.name, heads), unit))),
      unit !== null && unitCard(scene, { ...place, unit }, wait)),
    list.answer?.corpus && h("p", { id: "corpus", class: "note" }, list.answer.corpus),
  ];
}

function clickedWord({ site, request, translation }) {
  if (!request) return null;
  if (!inDecoder(site.name)) return state.word === null ? null : { text: request.text, place: state.word, edits: [] };
  const edits = state.before || !translation.answer?.edited ? [] : translation.asked.edits;
  return state.output === null ? null : { text: request.text, place: state.output, edits };
}

function filters({ model, site }, heads, answer) {
  const fresh = { unit: null, order: "" };
  const unclicked = inDecoder(site.name) ? { output: null } : { word: null };
  const sites = model.sites.map(each => ({
    value: each.name,
    label: `${each.name}${each.heads ? "" : ` (${each.width})`}`,
    group: inDecoder(each.name) ? "Decoder" : "Encoder",
  }));
  const chooseSite = name => update({ site: name, ...fresh, at: inDecoder(name) === inDecoder(site.name) ? state.at : [] });
  const overruled = answer?.order === null ? [{ value: "", label: state.search ? "your search" : "the clicked word" }] : [];
  const orders = [...overruled, ...(answer?.orders ?? []).map(({ title, group }) => ({ value: title, label: title, group }))];
  const search = textBox({ id: "search", type: "search", value: state.search, placeholder: "tense, she, 12" },
    text => ({ search: text, unit: null, ...unclicked }));
  return h("div", { class: "filters" },
    field("Site", menu("site", sites, site.name, chooseSite)),
    field("Order by", menu("order", orders, answer?.order ?? "", order => update({ order, unit: null, search: "", ...unclicked }))),
    field("Find a property, word or number", search),
    site.heads > 0 && h("div", { class: "row" },
      toggle("Heads", heads, () => update({ heads: true, ...fresh })),
      toggle("Their neurons", !heads, () => update({ heads: false, ...fresh }))));
}

/** Together they are one stop of the Tab key. */
function unitLists(groups, noun, open) {
  const rows = groups.flatMap(group => group.units);
  const stop = rows.find(row => row.unit === open) ?? rows[0];
  const item = row => {
    const { property, words } = row.entry ? gist(row.entry, row.match) : { words: [] };
    const properties = { "aria-current": row.unit === open, "data-unit": row.unit, tabindex: row === stop ? 0 : -1 };
    return h("li", {}, h("button", { ...properties, onclick: () => openUnit(row.unit) },
      h("strong", {}, h("span", { class: "unseen" }, `${noun} `), String(row.unit)),
      h("span", { class: "about" }, property && h("span", { class: "property" }, property), h("span", { dir: "auto" }, words.join(" · "))),
      h("span", { class: "score" }, row.score === null ? "" : decimal(row.score))));
  };
  const more = () => {
    listed += 4 * PAGE;
    update({});
  };
  return groups.map(({ title, note, units, total }) => [
    h("h2", {}, title),
    h("p", { class: "note" }, note),
    h("ul", {}, units.map(item)),
    total > units.length && h("button", { class: "quiet", tabindex: -1, onclick: more }, `Show more of the ${total}`),
  ]);
}

function walk(event) {
  const unit = rove(event, [...event.currentTarget.querySelectorAll("button")])?.dataset.unit;
  if (unit) update({ unit: Number(unit) }, { gesture: "walking" });
}

function openUnit(unit) {
  update({ unit });
  document.querySelector("#card header")?.scrollIntoView({ block: "nearest" });
}
