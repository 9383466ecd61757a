// Brings the report's page to life.
import { exampleLine } from "./card.js";
import { setUpNeurons } from "./neurons.js";
import { setUpTrace } from "./relevance.js";
import { legend, scaleOf, showTips } from "./words.js";

showTips();
document.querySelectorAll(".neurons").forEach(setUpNeurons);
document.querySelectorAll(".trace").forEach(setUpTrace);
for (const box of document.querySelectorAll(".examples")) {
  const examples = JSON.parse(box.querySelector("script").textContent);
  const scale = scaleOf(examples.flatMap(example => example.values));
  box.append(...examples.map(example => exampleLine(example, scale)), legend(scale));
}
