for (const box of document.querySelectorAll("details.neurons")) {
  const body = box.querySelector("tbody"), rows = [...body.rows], headings = [...box.querySelectorAll("th")];

  box.querySelector("input").addEventListener("input", ({ target }) => {
    const terms = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const text = (row.dataset.search ?? "").toLowerCase();
      row.hidden = !terms.every(term => /^\d+$/.test(term) ? row.dataset.neuron === term : text.includes(term));
    }
    box.querySelector("output").value = terms.length ? `${rows.filter(row => !row.hidden).length} found` : "";
  });

  // A cell's key rises from best to worst. Empty cells stay last either way.
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...rows.sort((first, second) => {
      const a = first.cells[column], b = second.cells[column];
      if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
      return sign * (a.dataset.key ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent));
    }));
  }));
}
