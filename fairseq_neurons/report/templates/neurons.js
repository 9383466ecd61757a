// The report's table of neurons: searching it, sorting it, and opening a card.
import { bestMatch, corpusFacts } from "./card.js";
import { h } from "./dom.js";

const CARDS_IN_THE_PAGE = 3;
const NO_WORDS = "To see its words here, give fairseq-neurons-report this model’s store too.";

export function setUpNeurons(box) {
  const entries = JSON.parse(box.querySelector("script").textContent);
  const rows = [...box.querySelector("tbody").rows];
  const cardOf = (row, ...more) => card(box, row, entries[row.dataset.neuron], more);
  const explained = rows.filter(row => row.dataset.neuron in entries);
  box.querySelector(".cards").append(...explained.slice(0, CARDS_IN_THE_PAGE).map(row => cardOf(row)));
  box.querySelector("input").addEventListener("input", ({ target }) => search(box, rows, target.value));
  for (const heading of box.querySelectorAll("th")) heading.addEventListener("click", () => sort(heading, rows));

  const dialog = document.querySelector("dialog");
  box.querySelector("tbody").addEventListener("click", ({ target }) => {
    if (!target.closest("tr")) return;
    dialog.replaceChildren(cardOf(target.closest("tr"), h("button", { class: "push", onclick: () => dialog.close() }, "Close")));
    dialog.showModal();
  });
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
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

/** A term matches the start of a word: "plural" finds "plural-nouns", and "he" does not find "the". */
function search(box, rows, query) {
  const terms = query.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const text = ` ${row.dataset.search} ${row.dataset.search.replaceAll(/[-:=]/g, " ")}`.toLowerCase();
    row.hidden = !terms.every(term => /^\d+$/.test(term) ? row.dataset.neuron === term : text.includes(` ${term}`));
  }
  box.querySelector("output").value = terms.length ? `${rows.filter(row => !row.hidden).length} found` : "";
}

/** Keys rise from best to worst, and `data-best` says which way the values that are shown then run. */
function sort(heading, rows) {
  const reversed = heading.ariaSort === heading.dataset.best;
  const opposite = heading.dataset.best === "ascending" ? "descending" : "ascending";
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = reversed ? opposite : heading.dataset.best;
  rows.sort((first, second) => {
    const a = first.cells[heading.cellIndex];
    const b = second.cells[heading.cellIndex];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;  // empty cells stay last
    const order = a.dataset.key ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent);
    return reversed ? -order : order;
  });
  heading.closest("table").tBodies[0].append(...rows);
}
