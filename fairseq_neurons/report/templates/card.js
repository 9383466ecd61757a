// What a corpus says about one neuron: the body of its card. `entry` is an entry of a catalogue.
import { decimal, h } from "./dom.js";
import { legend, scaleOf, sentence, shareBar } from "./words.js";

const WORDS_IN_A_GIST = 4;

/** A feature is zero on most words, so it has no low end. */
export function isSparse(site) {
  return String(site).endsWith(".features");
}

export function unitNoun(site, heads) {
  if (heads) return "head";
  return isSparse(site) ? "feature" : "neuron";
}

/** A property, by default its best, and the words at that end of it where the property holds. */
export function gist(entry, match) {
  match ??= entry.matches[0];
  const falls = match?.higher === false;
  const low = falls && entry.lowest_words.length > 0;
  const words = (low ? entry.lowest_words : entry.highest_words).slice(0, WORDS_IN_A_GIST).map(([word]) => word);
  return { property: match && `${match.property} ${falls ? "↓" : "↑"}`, words, low };
}

export function bestMatch(entry) {
  const { property } = gist(entry);
  return property && h("span", { class: "tag best" }, property);
}

const CONTEXTS = {
  highest: "Highest, at the underlined word",
  lowest: "Lowest, at the underlined word",
  firing: "Other places where it fires, drawn at random",
  random: "Sentences drawn at random",
};

/** The end that its property is on comes first. A feature has no low end, and says how often it fires. */
export function corpusFacts(entry) {
  if (entry.fires === 0) return h("p", { class: "note" }, "It never fires on this text.");
  const values = Object.values(entry.examples).flat().flatMap(example => example.values);
  const scale = scaleOf(values);
  const ends = gist(entry).low ? ["lowest", "highest"] : ["highest", "lowest"];
  return h("div", { class: "facts" },
    h("div", {},
      entry.fires > 0 && h("p", { class: "fires" }, "It fires on ", h("strong", {}, `${Number((100 * entry.fires).toPrecision(2))}%`), " of words."),
      matchList(entry.matches),
      ends.map(end => typicalWords(`${end === "lowest" ? "Lowest" : "Highest"} on average`, entry[`${end}_words`], scale)),
      h("h4", {}, "Share of its variance explained by"),
      shareBar("the position", entry.position),
      shareBar("the word", entry.word),
      partnerList(entry.partners)),
    h("div", { class: "contexts" },
      [...ends, "firing", "random"].map(kind => contexts(CONTEXTS[kind], entry.examples[kind] ?? [], scale)),
      legend(scale, values.some(value => value < 0))));
}

function matchList(matches) {
  const items = matches.map(({ property, higher, correlation }) =>
    h("li", {}, `${higher ? "Higher" : "Lower"} on `, h("strong", {}, property), ` (${decimal(correlation)})`));
  return items.length > 0 && [h("h4", {}, "What it tracks (correlation; chance is 0)"), h("ul", {}, items)];
}

function typicalWords(title, words, scale) {
  const values = words.map(([, mean]) => mean);
  const tips = words.map(([, mean, count]) => `${decimal(mean)}, seen ${count} times`);
  const line = sentence(words.map(([word]) => word), { label: title, values, tips, scale });
  return words.length > 0 && [h("h4", {}, title), line];
}

function contexts(title, examples, scale) {
  return examples.length > 0 && [h("h4", {}, title), examples.map(example => exampleLine(example, scale))];
}

export function exampleLine({ line, words, values, marked }, scale) {
  const flags = place => ({ marked: marked.includes(place) });
  return sentence(words, { label: `Line ${line + 1}`, values, scale, flags });
}

function partnerList(partners) {
  const items = Object.entries(partners).map(([model, [neuron, correlation]]) =>
    h("li", {}, `${model}: number ${neuron}, correlation ${decimal(correlation)}`));
  return items.length > 0 && [h("h4", {}, "Its closest partner in each other model"), h("ul", {}, items)];
}
