// Which edits are in force, and changing them. Each is as in an edits file, but its `words` are those of the sentence `on`.
// A unit or a controller has one edit in force at most, so its controls can always show it.
import { follow } from "./anchors.js";
import { state, update } from "./state.js";

export function inDecoder(site) {
  return String(site).startsWith("decoder");
}

/** Those that an edit at this site can name: of the source, or of the untouched translation. */
export function wordsAt(site, { source, untouched }) {
  return inDecoder(site) ? untouched.words.map(word => word.text) : source;
}

/** Each edit as `{edit, places, idle}`: its places among the present words, or the reason why it does not act. */
export function placeEdits(model, sentence) {
  const placed = state.edits.map(edit => place(edit, model, sentence));
  const newest = new Map(placed.filter(each => !each.idle).map(each => [targetOf(each.edit), each]));
  const overruled = each => !each.idle && newest.get(targetOf(each.edit)) !== each;
  return placed.map(each => overruled(each) ? { ...each, idle: "a later edit takes its place" } : each);
}

function place(edit, model, sentence) {
  if (edit.op === "steer" && !model.controllers.some(each => each.name === edit.controller)) {
    return { edit, places: null, idle: "there is no such controller here" };
  }
  if (!edit.words || !sentence) return { edit, places: null, idle: null };
  const words = wordsAt(edit.site, sentence);
  const found = follow(edit.on?.split(" ") ?? words, words);
  const places = edit.words.map(word => found[word] ?? null).filter(word => word !== null);
  if (places.length > 0) return { edit, places, idle: null };
  return { edit, places: null, idle: `this ${inDecoder(edit.site) ? "translation" : "sentence"} has no such word` };
}

/** As the server wants it. In the decoder, a word such as "París." may have two numbers. */
export function asSent({ edit: { on, ...edit }, places }, sentence) {
  const numbers = word => inDecoder(edit.site) ? sentence.untouched.words[word].numbers : word;
  return { ...edit, words: places?.flatMap(numbers) ?? null };
}

function targetOf({ site, neurons, heads, controller }) {
  return JSON.stringify([site, neurons, heads, controller]);
}

/** The edit in force on a unit or a controller, and the ways to change it. `also` goes into the state with each change. */
export function controlOf(target, { placed, sentence }, also = {}) {
  const { edit = null, places = null } = placed.find(each => !each.idle && targetOf(each.edit) === targetOf(target)) ?? {};
  const words = sentence ? wordsAt(target.site, sentence) : [];
  return {
    edit,
    words,
    places: places ?? [],
    put(fields, at, { dragging = false } = {}) {
      const next = { ...fields, ...target, ...(at.length > 0 && { words: at, on: words.join(" ") }) };
      const edits = edit ? state.edits.map(each => each === edit ? next : each) : [...state.edits, next];
      update({ ...also, edits }, { gesture: dragging ? targetOf(target) : null });
    },
    remove: () => update({ ...also, edits: state.edits.filter(each => each !== edit) }),
  };
}

export function quoted(places, words) {
  return places.map(word => word < words.length ? `“\u2068${words[word]}\u2069”` : `word ${word}`).join(", ");
}
