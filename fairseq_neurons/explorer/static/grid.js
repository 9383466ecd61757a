// A table of coloured cells, for attention, patching and the logit lens.
import { h, percent } from "../shared/dom.js";
import { heat } from "../shared/words.js";

export function shareCell(value) {
  return value === null ? null : { value, text: Math.abs(value) < 0.005 ? "·" : percent(value) };
}

/** `rows` are `{label, cells}`; a cell is `{value, text}`, where a value of 1 gets the full colour, or else null. */
export function heatGrid(title, columns, rows, corner = "") {
  const cell = each => each ? h("td", heat(each.value, 1), each.text) : h("td");
  return h("div", { class: "scroll grid", role: "region", "aria-label": title, tabindex: 0 },
    h("table", {},
      h("thead", {}, h("tr", {}, h("td", {}, corner), columns.map(column => h("th", { scope: "col", dir: "auto" }, column)))),
      h("tbody", {}, rows.map(row => h("tr", {}, h("th", { scope: "row", dir: "auto" }, row.label), row.cells.map(cell))))));
}
