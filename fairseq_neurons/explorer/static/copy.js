// The sentence and its edits as a command, a file or Python.
import { h } from "../shared/dom.js";
import { reply } from "./controls.js";

export function copyView({ askUnderEdits }) {
  return [
    h("p", {}, "Each of these gives the translation that you see, so idle edits are left out. Run it in the folder where you started the explorer."),
    reply(askUnderEdits("recipes", {}, { outlives: [] }), "Writing…", answer => answer.recipes.map(recipe)),
  ];
}

function recipe({ name, title, note, code }) {
  return h("div", { id: `recipe-${name}`, class: "recipe" },
    h("div", { class: "row" },
      h("h2", {}, title),
      code && h("button", { class: "push", "aria-label": `Copy: ${title}`, "aria-live": "polite", onclick: event => copy(event.target, code) }, "Copy")),
    note && h("p", { class: "note" }, note),
    code && h("pre", {}, code));
}

async function copy(button, code) {
  try {
    await navigator.clipboard.writeText(code);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(button.closest(".recipe").querySelector("pre"));
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}
