// What every view is drawn from: the chosen model, site and sentence, the edits in force, and the translation.
import { asSent, placeEdits } from "./edits.js";
import { ask } from "./server.js";
import { state } from "./state.js";

const WHILE_EDITING = ["text", "edits"];

export function sceneOf(models) {
  const model = models.find(each => each.name === state.model) ?? models[0];
  const site = model.sites.find(each => each.name === (state.site || model.first_site)) ?? model.sites[0];
  const text = state.text ?? model.example;
  const request = text.trim() ? { model: model.name, text } : null;

  // An edit finds its word in the untouched sentence, so whatever runs under the edits waits for that.
  const untouched = ask("translation", request, { outlives: WHILE_EDITING, slot: "untouched" });
  const sentence = untouched.answer;
  const placed = placeEdits(model, sentence);
  const acting = placed.filter(each => !each.idle);
  const edits = sentence ? acting.map(each => asSent(each, sentence)) : [];
  const askUnderEdits = (endpoint, more = {}, options = {}) =>
    ask(endpoint, request && { ...request, edits, ...more }, { outlives: WHILE_EDITING, ready: untouched.fresh, ...options });
  const translation = askUnderEdits("translation");
  const steering = state.view === "steer" || edits.some(edit => edit.op === "steer");
  const picks = steering ? askUnderEdits("picks", {}, { ready: translation.fresh }) : {};
  const picked = picks.asked?.text === text ? picks.answer : null;

  const missing = [[state.model, model.name], [state.site, site.name]].find(([wanted, found]) => wanted && wanted !== found);
  const problem = missing && `This address names “${missing[0]}”, which is not here, so ${missing[1]} is shown.`;
  return { model, site, text, request, sentence, outdated: !untouched.fresh, placed, acting, askUnderEdits, translation, picks, picked, problem };
}
