for (const trace of document.currentScript.parentElement.querySelectorAll(".trace")) {
  const groups = { relevance: ".source span, .target span", attention: ".attention span" };
  const light = chosen => {
    trace.querySelector(".chosen")?.classList.remove("chosen");
    chosen.classList.add("chosen");
    for (const [name, selector] of Object.entries(groups)) {
      const values = chosen.dataset[name].split(" ").map(Number);
      trace.querySelectorAll(selector).forEach((word, place) => {
        const value = values[place] ?? 0;
        word.dataset.value = value.toFixed(2);
        word.style.background = `rgba(${value < 0 ? "33, 102, 172" : "214, 64, 54"}, ${0.85 * Math.abs(value) ** 0.75})`;
      });
    }
  };
  const explained = [...trace.querySelectorAll("[data-relevance]")];
  for (const word of explained) for (const event of ["mouseenter", "focus"]) word.addEventListener(event, () => light(word));
  if (explained.length) light(explained.find(word => word.matches(".flagged, .tag")) ?? explained[0]);
}
