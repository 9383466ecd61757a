// The report's table of neurons: searching it, sorting it, and opening a card.
import { bestMatch, corpusFacts, gist } from "./card.js";
import { decimal, h, rove } from "./dom.js";
import { understand } from "./search.js";
import { scaleOf } from "./words.js";

const CARDS_IN_THE_PAGE = 3;
const NO_WORDS = "To see its words here, give fairseq-neurons-report this model’s store too.";

export function setUpNeurons(box) {
  const { cards: entries, orders } = JSON.parse(box.querySelector("script").textContent);
  const [head, body, input] = ["thead", "tbody", "input"].map(name => box.querySelector(name));
  const rows = new Map([...body.rows].map(row => [Number(row.dataset.neuron), row]));
  const cardOf = (row, ...more) => card(box, row, entries[row.dataset.neuron], more);
  const explained = [...rows.values()].filter(row => row.dataset.neuron in entries);
  box.querySelector(".cards").append(...explained.slice(0, CARDS_IN_THE_PAGE).map(row => cardOf(row)));

  // A search has an order of its own, until a heading is clicked.
  let sorting = { heading: head.querySelector("[aria-sort]"), reversed: false };
  let bySearch = false;
  const draw = () => {
    const found = input.value.trim() ? search(input.value, orders, entries) : null;
    const shown = [...rows].filter(([unit]) => found?.hits.has(unit) ?? true);
    for (const [unit, row] of shown) describe(row, entries[unit], found?.hits.get(unit));
    const ordered = found && bySearch
      ? [...found.hits.keys()].filter(unit => rows.has(unit)).map(unit => rows.get(unit))
      : sorted(shown.map(([, row]) => row), sorting);
    body.replaceChildren(...ordered);
    ordered.forEach((row, place) => { row.querySelector("button").tabIndex = place ? -1 : 0; });
    markSorting(head, found && bySearch ? {} : sorting);
    box.querySelector("output").value = found ? summary(ordered.length, bySearch && found.titles) : "";
  };
  input.addEventListener("input", () => {
    bySearch = true;
    draw();
  });
  head.addEventListener("click", ({ target }) => {
    const heading = target.closest("th");
    sorting = { heading, reversed: heading.ariaSort === heading.dataset.best };
    bySearch = false;
    draw();
  });
  for (const part of [head, body]) part.addEventListener("keydown", event => rove(event, [...part.querySelectorAll("button")]));

  const dialog = document.querySelector("dialog");
  const open = row => {
    if (!row) return;
    dialog.replaceChildren(cardOf(row, h("button", { class: "push", onclick: () => dialog.close() }, "Close")));
    dialog.showModal();
  };
  body.addEventListener("click", ({ target }) => open(target.closest("tr")));
  input.addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    event.preventDefault();  // or it would press the card's Close button too
    open(body.rows[0]);
  });
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
  draw();
}

function card(box, row, entry, more) {
  const headings = [...box.querySelectorAll("th")];
  const places = [...row.querySelectorAll("small")].map(place =>
    `${place.textContent} by ${headings[place.parentElement.cellIndex].textContent}`);
  return h("article", { class: "card" },
    h("header", { class: "row" }, h("h3", {}, `${box.dataset.unit} ${row.dataset.neuron}`), entry && bestMatch(entry), more),
    h("p", { class: "note" }, `Its place, counted from 0: ${places.join(", ")}.`),
    entry ? corpusFacts(entry) : h("p", {}, NO_WORDS));
}

/** `hits` are by unit, best first: each a row of the first order that lists it. */
function search(query, orders, entries) {
  const wanted = understand(query, orders);
  const found = wanted.orders.map(title => orders.find(order => order.title === title));
  if (wanted.unit !== null) found.push({ title: "number", rows: [{ unit: wanted.unit }] });
  found.push(byWord(wanted.word, entries));
  const hits = new Map();
  for (const row of found.flatMap(order => order.rows)) if (!hits.has(row.unit)) hits.set(row.unit, row);
  return { hits, titles: found.filter(order => order.rows.length > 0).map(order => order.title) };
}

/** Those that have it among their typical words, by how near it comes to their extreme. */
function byWord(word, entries) {
  const title = `“${word}”`;
  const rows = Object.values(entries).flatMap(entry => [true, false].flatMap(higher => {
    const typical = higher ? entry.highest_words : entry.lowest_words;
    const own = typical.find(([each, mean]) => each === word.toLowerCase() && mean !== 0);
    if (!own) return [];
    const extreme = scaleOf(Object.values(entry.examples).flat().flatMap(example => example.values));
    return { unit: entry.neuron, nearness: Math.abs(own[1]) / extreme, match: { property: title, higher } };
  }));
  return { title, rows: rows.sort((one, other) => other.nearness - one.nearness) };
}

function summary(count, titles) {
  return `${count} found${count > 0 && titles ? `, in the order of ${titles.join(", then ")}` : ""}`;
}

/** What it tracks, and the words at that end of it: of the property that was searched, or else of its best. */
function describe(row, entry, hit) {
  const { property, words } = entry ? gist(entry, hit?.match) : { words: [] };
  const score = hit?.match ? hit.score : entry?.matches[0]?.correlation;
  const tracks = property && `${property}${score === undefined ? "" : ` ${decimal(score)}`}`;
  row.querySelector(".tracks").textContent = [tracks, row.dataset.probes].filter(Boolean).join("; ");
  row.querySelector(".typical")?.replaceChildren(...words.flatMap(word => [h("bdi", {}, word), " "]));
}

/** Keys rise from best to worst. Empty cells stay last. */
function sorted(rows, { heading, reversed }) {
  return rows.sort((first, second) => {
    const a = first.cells[heading.cellIndex];
    const b = second.cells[heading.cellIndex];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    const order = a.dataset.key ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent);
    return reversed ? -order : order;
  });
}

/** `data-best` says which way a column's values run when the best comes first. */
function markSorting(head, { heading, reversed }) {
  for (const other of head.querySelectorAll("th")) other.ariaSort = null;
  if (heading) heading.ariaSort = (heading.dataset.best === "ascending") === reversed ? "descending" : "ascending";
}
