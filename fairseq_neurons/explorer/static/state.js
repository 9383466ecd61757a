// The one owner of all that the user has chosen, and of its history.
// The choices live in the URL's fragment, and what Undo would bring back lives in the same entry of the browser's history.
// So the two agree after a reload, after Back, and in a second tab.

const isPlace = value => Number.isInteger(value) && value >= 0;
const isPlaces = value => Array.isArray(value) && value.every(isPlace);
const isEdit = edit => ["set", "erase", "erase-heads", "steer"].includes(edit?.op) && isPlaces(edit.words ?? [])
  && typeof (edit.on ?? "") === "string";

// A sentence is null until the user types, and only then does the model's example stand in for it.
const TEXTS = { model: "", text: null, other: null, view: "neurons", site: "", order: "", search: "", method: "" };
const STRUCTURES = {
  unit: { initial: null, valid: isPlace },  // the neuron or head whose card is open
  heads: { initial: true, valid: value => typeof value === "boolean" },  // at a site that has them
  word: { initial: null, valid: isPlace },  // of the source
  output: { initial: null, valid: isPlace },  // the word of the translation that is explained
  before: { initial: false, valid: value => typeof value === "boolean" },  // whether that is the untouched one
  at: { initial: [], valid: isPlaces },  // where a unit's first edit goes; nowhere means everywhere
  edits: { initial: [], valid: value => Array.isArray(value) && value.every(isEdit) },
};
const MOST_UNDOS = 100;
const WRITING_MS = 350;  // browsers refuse a page that writes its history more often

const current = {};
export const state = new Proxy(current, { set: () => false });
export const address = { problem: null };
let earlierEdits = [];  // the list of edits before each change to it, oldest first
let gesture = null;
let unwritten = null;
let changed = () => {};

export function watchState(listener) {
  changed = listener;
  addEventListener("popstate", () => {
    read();
    changed();
  });
  read();
}

/**
 * The steps of one `gesture`, such as a drag or the typing of a sentence, count as one change for both Back and Undo.
 * After `afresh`, Undo reaches no further back.
 */
export function update(change, { gesture: name = null, afresh = false } = {}) {
  const continues = name !== null && name === gesture;
  if (!continues) endGesture();
  if (afresh) earlierEdits = [];
  else if (!continues && differs(change.edits ?? current.edits, current.edits)) {
    earlierEdits = [...earlierEdits, current.edits].slice(-MOST_UNDOS);
  }
  Object.assign(current, change);
  address.problem = null;
  if (continues) unwritten ??= setTimeout(rewriteEntry, WRITING_MS);
  else if (addEntry()) gesture = name;
  changed();
}

export function endGesture() {
  if (unwritten !== null) rewriteEntry();
  gesture = null;
}

export function canUndo() {
  return earlierEdits.length > 0;
}

export function undo() {
  endGesture();
  current.edits = earlierEdits.at(-1);
  earlierEdits = earlierEdits.slice(0, -1);
  addEntry();
  changed();
}

function addEntry() {
  const isNew = fragment() !== location.hash.slice(1);
  history[isNew ? "pushState" : "replaceState"]({ earlierEdits }, "", `#${fragment()}`);
  return isNew;
}

function rewriteEntry() {
  clearTimeout(unwritten);
  unwritten = null;
  history.replaceState({ earlierEdits }, "", `#${fragment()}`);
}

function fragment() {
  const fields = new URLSearchParams();
  for (const [name, initial] of Object.entries(TEXTS)) if (current[name] !== initial) fields.set(name, current[name]);
  for (const [name, { initial }] of Object.entries(STRUCTURES)) {
    if (differs(current[name], initial)) fields.set(name, JSON.stringify(current[name]));
  }
  return String(fields);
}

function read() {
  clearTimeout(unwritten);
  unwritten = gesture = address.problem = null;
  earlierEdits = history.state?.earlierEdits ?? [];
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const [name, initial] of Object.entries(TEXTS)) current[name] = fields.get(name) ?? initial;
  for (const [name, { initial, valid }] of Object.entries(STRUCTURES)) {
    const value = parsed(fields.get(name));
    current[name] = valid(value) ? value : initial;
    if (fields.has(name) && !valid(value)) {
      address.problem = `The “${name}” in this address is damaged and was left out: copy the whole address again.`;
    }
  }
}

function differs(one, other) {
  return JSON.stringify(one) !== JSON.stringify(other);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
