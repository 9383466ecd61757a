// One traced sentence of the report. A click holds an output word; pointing at another only previews it.
import { h, percent, show } from "./dom.js";
import { scaleOf, sentence } from "./words.js";

export function setUpTrace(box) {
  const trace = JSON.parse(box.querySelector("script").textContent);
  const contrastRow = trace.contrast && trace.target.length;  // it follows the rows of the words
  let chosen = trace.first;
  let held = false;

  const draw = () => {
    const row = trace.rows[chosen] ?? { source: [], target: [], attention: [] };
    const scale = scaleOf([...row.source, ...row.target]);
    const flagged = side => place => ({ flagged: trace.flags.some(flag => flag.side === side && flag.word === place) });
    const line = (side, label, more = {}) =>
      sentence(trace[side], { label, values: row[side], tips: row[side].map(percent), scale, flags: flagged(side), ...more });
    const attention = sentence(trace.source, { label: "Attention", values: row.attention, tips: row.attention.map(percent), scale: 1 });
    const why = trace.contrast && h("button", { "aria-pressed": chosen === contrastRow, onclick: () => choose(contrastRow) },
      "Why ", h("bdi", {}, trace.contrast), "?");
    show(box.querySelector(".lines"),
      h("span", { class: "caption" }, "Source"), h("div", { class: "source" }, line("source", "Source")),
      h("span", { class: "caption" }, "Translation"),
      h("div", { class: "target", onpointerover: preview }, line("target", "Translation", { chosen: [chosen], choose }), why),
      h("span", { class: "caption" }, "Attention"), h("div", { class: "attention" }, attention));
  };
  const choose = place => {
    held = !(held && chosen === place);
    chosen = place;
    draw();
  };
  const preview = ({ target }) => {
    if (held || !target.matches(".word")) return;
    chosen = [...target.parentElement.children].indexOf(target);
    draw();
  };
  draw();
}
