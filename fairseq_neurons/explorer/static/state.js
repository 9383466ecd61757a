// Everything that the user has chosen. It lives in the URL's fragment, so that reload, Back and a second tab all work.

const isPlace = value => Number.isInteger(value) && value >= 0;
const isPlaces = value => Array.isArray(value) && value.every(isPlace);
const isEdit = edit => ["set", "erase", "erase-heads", "steer"].includes(edit?.op) && isPlaces(edit.words ?? []);

const TEXTS = { model: "", text: null, other: "", view: "neurons", site: "", order: "", search: "", method: "" };
const STRUCTURES = {
  unit: { initial: null, valid: isPlace },  // the neuron or head whose card is open
  heads: { initial: true, valid: value => typeof value === "boolean" },  // at a site that has them
  word: { initial: null, valid: isPlace },  // of the source
  output: { initial: null, valid: isPlace },  // the word of the translation that is explained
  before: { initial: false, valid: value => typeof value === "boolean" },  // whether that is the untouched one
  at: { initial: [], valid: isPlaces },  // where the next edit goes; nowhere means everywhere
  edits: { initial: [], valid: value => Array.isArray(value) && value.every(isEdit) },
};
const PAUSE_MS = 400;

export const state = {};
export const address = { problem: null };
let changed = () => {};
let unsaved = null;

export function watchState(listener) {
  changed = listener;
  addEventListener("popstate", () => {
    clearTimeout(unsaved);
    unsaved = null;
    read();
    changed();
  });
  read();
}

/** A `passing` change, such as one step of a drag, enters the history only once the user pauses. */
export function update(change, { passing = false } = {}) {
  if (!passing && unsaved) save();
  Object.assign(state, change);
  address.problem = null;
  clearTimeout(unsaved);
  if (passing) unsaved = setTimeout(save, PAUSE_MS);
  else save();
  changed();
}

export function save() {
  clearTimeout(unsaved);
  unsaved = null;
  const fields = new URLSearchParams();
  for (const [name, initial] of Object.entries(TEXTS)) if (state[name] !== initial) fields.set(name, state[name]);
  for (const [name, { initial }] of Object.entries(STRUCTURES)) {
    const text = JSON.stringify(state[name]);
    if (text !== JSON.stringify(initial)) fields.set(name, text);
  }
  if (String(fields) !== location.hash.slice(1)) history.pushState(null, "", `#${fields}`);
}

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  address.problem = null;
  for (const [name, initial] of Object.entries(TEXTS)) state[name] = fields.get(name) ?? initial;
  for (const [name, { initial, valid }] of Object.entries(STRUCTURES)) {
    const value = parsed(fields.get(name));
    state[name] = valid(value) ? value : initial;
    if (fields.has(name) && !valid(value)) {
      address.problem = `The “${name}” in this address is damaged and was left out: copy the whole address again.`;
    }
  }
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
