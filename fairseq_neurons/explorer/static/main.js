// Draws the whole page from the state, again at every change and every answer.
import { h, show } from "../shared/dom.js";
import { showTips } from "../shared/words.js";
import { field, menu, problemLine } from "./controls.js";
import { copyView } from "./copy.js";
import { editList } from "./edits.js";
import { lensesView } from "./lenses.js";
import { patchingView } from "./patching.js";
import { ask, askAgain, connection, watchAnswers } from "./server.js";
import { address, state, update, watchState } from "./state.js";
import { steerView } from "./steer.js";
import { translationBar, translationPanel } from "./translation.js";
import { unitsView } from "./units.js";

const VIEWS = [
  { name: "neurons", title: "Neurons", draw: unitsView },
  { name: "steer", title: "Steer", draw: steerView },
  { name: "patching", title: "Patching", draw: patchingView },
  { name: "lenses", title: "Lenses", draw: lensesView },
  { name: "copy", title: "Copy", draw: copyView },
];

function draw() {
  const models = ask("models", {}).answer?.models;
  const scene = models && sceneOf(models);
  const retry = h("button", { onclick: askAgain }, "Try again");
  const problems = [address.problem, scene?.problem].filter(Boolean).map(problem => problemLine(problem));
  show(document.getElementById("page"),
    h("header", { id: "top", class: "row" },
      h("img", { src: "static/icon.svg", alt: "", width: 28, height: 28 }),
      h("h1", {}, "Neuron explorer"),
      scene && modelMenu(models, scene.model)),
    h("main", {},
      h("div", { id: "problems" }, connection.problem && problemLine(connection.problem, " ", retry), problems),
      scene && [h("div", { id: "stage" }, translationPanel(scene), editList(scene)), workspace(scene), translationBar(scene)]));
}

/** What every view needs: the chosen model, site and sentence, and the translation. */
function sceneOf(models) {
  const model = models.find(each => each.name === state.model) ?? models[0];
  const site = model.sites.find(each => each.name === (state.site || "encoder")) ?? model.sites[0];
  const text = state.text ?? model.example;
  const request = { model: model.name, text };
  const translation = ask("translation", text.trim() && { ...request, edits: state.edits });
  const missing = [[state.model, model.name], [state.site, site.name]].find(([wanted, found]) => wanted && wanted !== found);
  const problem = missing && `This address names “${missing[0]}”, which is not here, so ${missing[1]} is shown.`;
  return { model, site, text, request, translation, problem };
}

function modelMenu(models, model) {
  const choose = name => update({ model: name, site: "", unit: null, order: "", method: "", output: null, at: [], word: null, edits: [] });
  const options = models.map(each => ({ value: each.name, label: each.title }));
  return h("div", { class: "push" }, field("Model", menu("model", options, model.name, choose)));
}

function workspace(scene) {
  const view = VIEWS.find(each => each.name === state.view) ?? VIEWS[0];
  const tabs = VIEWS.map(each => h("button", { "aria-current": each === view, onclick: () => update({ view: each.name }) }, each.title));
  return h("div", { id: "workspace", class: "panel" },
    h("nav", { "aria-label": "Views" }, tabs),
    h("section", { id: `view-${view.name}`, "aria-label": view.title }, view.draw(scene)));
}

watchState(draw);
watchAnswers(draw);
showTips();
draw();
