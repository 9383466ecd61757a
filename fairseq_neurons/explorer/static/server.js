// Asking the server. A view says what it wants at every drawing, and learns whether the answer that it gets is to that.

const STOPPED = "The explorer’s server does not answer. If it has stopped, run fairseq-neurons-explore again and open the address that it prints.";
const MOST_AT_ONCE = 2;  // of one question; the steps of a drag that come meanwhile are passed over
const NOTHING = { answer: null, asked: null, problem: null, fresh: false, busy: false };
const token = new URLSearchParams(location.search).get("token") ?? "";
const questions = new Map();
let answered = () => {};

export const connection = { problem: null };

export function watchAnswers(listener) {
  answered = listener;
}

/**
 * Returns `{answer, asked, problem, fresh, busy}`, where `asked` is what the answer or the problem replies to.
 * An earlier answer is withheld, unless its request differs only in fields that it `outlives`; then it is not `fresh`.
 * Nothing is sent until the request is `ready`. Two views that want different answers of one endpoint give it two `slot`s.
 */
export function ask(endpoint, request, { outlives = [], ready = true, slot = endpoint } = {}) {
  if (!request) return NOTHING;
  if (!questions.has(slot)) questions.set(slot, new Question(endpoint));
  const question = questions.get(slot);
  question.want(ready ? JSON.stringify(request) : null);
  const { asked, answer, problem } = question.newest;
  const others = asked && Object.keys(request).filter(name => JSON.stringify(request[name]) !== JSON.stringify(asked[name]));
  const fresh = ready && others?.length === 0;
  const busy = !fresh && !connection.problem;
  if (!others?.every(name => outlives.includes(name))) return { ...NOTHING, busy };
  return { answer, asked, problem: fresh ? problem : null, fresh, busy };
}

export function askAgain() {
  connection.problem = null;
  for (const question of questions.values()) question.forgetSending();
  answered();
}

class Question {
  newest = NOTHING;
  #wanted = null;
  #sent = null;
  #count = 0;
  #shown = 0;
  #waiting = 0;

  constructor(endpoint) {
    this.endpoint = endpoint;
  }

  want(body) {
    this.#wanted = body;
    if (body !== null && body !== this.#sent && this.#waiting < MOST_AT_ONCE) this.#send(body);
  }

  forgetSending() {
    this.#wanted = this.#sent = null;
  }

  async #send(body) {
    const number = ++this.#count;
    this.#sent = body;
    this.#waiting += 1;
    const { lost, ...reply } = await post(this.endpoint, body);
    this.#waiting -= 1;
    if (lost) connection.problem = lost;
    else if (number > this.#shown) {  // or else it is late, and a newer one is on the page
      this.#shown = number;
      this.newest = { ...reply, asked: JSON.parse(body) };
    }
    this.want(this.#wanted);
    if (!lost && connection.problem) askAgain();
    else answered();
  }
}

async function post(endpoint, body) {
  const headers = { "Content-Type": "application/json", Authorization: `token ${encodeURIComponent(token)}` };
  try {
    const response = await fetch(`api/${endpoint}`, { method: "POST", headers, body });
    const content = await response.json();
    if (response.status === 403) return { lost: content.problem };
    return response.ok ? { answer: content, problem: null } : { answer: null, problem: content.problem };
  } catch {
    return { lost: STOPPED };
  }
}
