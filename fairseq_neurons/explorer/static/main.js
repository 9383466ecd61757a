// Draws the whole page from the state, again at every change and every answer.
import { h, show } from "../shared/dom.js";
import { showTips } from "../shared/words.js";
import { field, menu, problemLine } from "./controls.js";
import { copyView } from "./copy.js";
import { editList } from "./edit_list.js";
import { lensesView } from "./lenses.js";
import { patchingView } from "./patching.js";
import { sceneOf } from "./scene.js";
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
  const { models, notice } = ask("models", {}).answer ?? {};
  const scene = models && sceneOf(models);
  const retry = h("button", { onclick: askAgain }, "Try again");
  const problems = [address.problem, scene?.problem].filter(Boolean).map(problem => problemLine(problem));
  show(document.getElementById("page"),
    h("header", { id: "top", class: "row" },
      h("h1", {}, "Neuron explorer"),
      scene && modelMenu(models, scene.model)),
    h("main", {},
      notice && h("p", { id: "notice", class: "notice" }, notice),
      h("div", { id: "problems" }, connection.problem && problemLine(connection.problem, " ", retry), problems),
      scene && [
        h("div", { id: "stage" }, translationPanel(scene), editList(scene), fileList(scene.model.files)),
        workspace(scene),
        translationBar(scene),
      ]));
}

/** Another language of the same model keeps the edits and the open card. */
function modelMenu(models, model) {
  const choose = name => {
    const sameWeights = models.find(each => each.name === name).weights === model.weights;
    const ofTheModel = sameWeights ? {} : { site: "", unit: null, order: "", method: "", word: null, edits: [] };
    update({ model: name, output: null, at: [], ...ofTheModel }, { afresh: !sameWeights });
  };
  const options = models.map(each => ({ value: each.name, label: each.title }));
  return h("div", { class: "push" }, field("Model", menu("model", options, model.name, choose)));
}

function fileList(files) {
  const used = files.filter(file => file.used).length;
  return files.length > 0 && h("details", { id: "files", class: "panel" },
    h("summary", {}, `This model uses ${used} of your ${files.length === 1 ? "1 file" : `${files.length} files`}`),
    h("ul", { class: "note" }, files.map(file => h("li", {}, h("code", {}, file.path), `: ${file.note}`))));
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
