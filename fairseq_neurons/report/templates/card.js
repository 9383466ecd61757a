// What a corpus says about one neuron: the body of its card. `entry` is an entry of a catalogue.
import { decimal, h } from "./dom.js";
import { legend, scaleOf, sentence, shareBar } from "./words.js";

const CONTEXTS = { highest: "Highest, at the underlined word", lowest: "Lowest", random: "Sentences drawn at random" };

export function bestMatch({ matches: [match] }) {
  return match && h("span", { class: "tag best" }, `${match.property} ${match.higher ? "↑" : "↓"}`);
}

export function corpusFacts(entry) {
  const values = Object.values(entry.examples).flat().flatMap(example => example.values);
  const scale = scaleOf(values);
  return h("div", { class: "facts" },
    h("div", {},
      matchList(entry.matches),
      typicalWords("Highest on average", entry.highest_words, scale),
      typicalWords("Lowest on average", entry.lowest_words, scale),
      h("h4", {}, "Share of its variance explained by"),
      shareBar("the position", entry.position),
      shareBar("the word", entry.word),
      partnerList(entry.partners)),
    h("div", { class: "contexts" },
      Object.entries(CONTEXTS).map(([kind, title]) => contexts(title, entry.examples[kind] ?? [], scale)),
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
