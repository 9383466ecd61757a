// Finding a neuron or a head of one site: by rank, by property, by word, or by the word that was clicked.
import { decimal, h } from "../shared/dom.js";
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
  const wait = !corpus.busy;
  const list = ask("units", { ...place, wait, order: state.order, search: state.search, count: listed, word: clickedWord(scene) });
  const current = Object.keys(place).every(name => list.asked?.[name] === place[name]) ? list : { busy: list.busy };
  const unit = state.unit ?? current.answer?.groups.flatMap(group => group.units)[0]?.unit ?? null;
  const noun = heads ? "head" : "neuron";
  return [
    filters(scene, heads, current.answer),
    h("div", { class: "browser", "aria-busy": corpus.busy },
      h("div", { id: "units", class: "scroll" },
        reply(current, `Reading the corpus at ${site.name}…`, answer => answer.groups.map(group => unitList(group, noun, unit)))),
      unit !== null && unitCard(scene, { ...place, unit }, noun, wait)),
    scene.model.corpus && h("p", { class: "note" }, scene.model.corpus),
  ];
}

function clickedWord({ site, text, translation }) {
  if (!text.trim()) return null;
  if (!inDecoder(site.name)) return state.word === null ? null : { text, place: state.word, edits: [] };
  const edits = state.before || !translation.answer?.edited ? [] : translation.asked.edits;
  return state.output === null ? null : { text, place: state.output, edits };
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
  const orders = [...overruled, ...answer?.orders ?? []];
  const search = textBox({ id: "search", type: "search", value: state.search, placeholder: "tense, she, 12" },
    text => update({ search: text, unit: null, ...unclicked }));
  return h("div", { class: "filters" },
    field("Site", menu("site", sites, site.name, chooseSite)),
    field("Order by", menu("order", orders, answer?.order ?? "", order => update({ order, unit: null, search: "", ...unclicked }))),
    field("Find a property, word or number", search),
    site.heads > 0 && h("div", { class: "row" },
      toggle("Heads", heads, () => update({ heads: true, ...fresh })),
      toggle("Their neurons", !heads, () => update({ heads: false, ...fresh }))));
}

function unitList({ title, note, units, total }, noun, open) {
  const items = units.map(({ unit, score, property, words }) => h("li", {},
    h("button", { "aria-current": unit === open, "data-unit": unit, onclick: () => openUnit(unit) },
      h("strong", {}, h("span", { class: "unseen" }, `${noun} `), String(unit)),
      h("span", { class: "about" }, property && h("span", { class: "property" }, property), h("span", { dir: "auto" }, words.join(" · "))),
      h("span", { class: "score" }, score === null ? "" : decimal(score)))));
  const more = () => {
    listed += 4 * PAGE;
    update({});
  };
  return [
    h("h2", {}, title),
    h("p", { class: "note" }, note),
    h("ul", {}, items),
    total > units.length && h("button", { class: "quiet", onclick: more }, `Show more of the ${total}`),
  ];
}

function openUnit(unit) {
  update({ unit });
  document.querySelector("#card header")?.scrollIntoView({ block: "nearest" });
}
