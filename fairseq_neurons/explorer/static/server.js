// Asking the server. A view says what it wants at every drawing, and gets the newest answer that has come.

const STOPPED = "The explorer’s server does not answer. If it has stopped, run fairseq-neurons-explore again and open the address that it prints.";
const MOST_AT_ONCE = 2;  // of one question; the steps of a drag that come meanwhile are passed over
const token = new URLSearchParams(location.search).get("token") ?? "";
const questions = new Map();
let answered = () => {};

export const connection = { problem: null };

export function watchAnswers(listener) {
  answered = listener;
}

/** Returns `{answer, asked, problem, busy}`, where `asked` is what `answer` replies to. A null request asks nothing. */
export function ask(name, request) {
  if (!questions.has(name)) questions.set(name, new Question(name));
  const question = questions.get(name);
  if (request) question.want(JSON.stringify(request));
  return question;
}

export function askAgain() {
  connection.problem = null;
  for (const question of questions.values()) question.wanted = question.sent = null;
  answered();
}

class Question {
  answer = null;
  asked = null;
  problem = null;
  wanted = null;
  sent = null;
  #count = 0;
  #shown = 0;
  #waiting = 0;

  constructor(name) {
    this.name = name;
  }

  get busy() {
    return this.wanted !== this.sent || this.#shown < this.#count;
  }

  want(body) {
    this.wanted = body;
    if (body !== null && body !== this.sent && this.#waiting < MOST_AT_ONCE) this.#send(body);
  }

  async #send(body) {
    const number = ++this.#count;
    this.sent = body;
    this.#waiting += 1;
    const reply = await post(this.name, body);
    this.#waiting -= 1;
    if (number > this.#shown) {  // or else it is late, and a newer one is on the page
      this.#shown = number;
      connection.problem = reply.lost ?? null;
      if (!reply.lost) Object.assign(this, { answer: reply.answer, problem: reply.problem, asked: JSON.parse(body) });
    }
    this.want(this.wanted);
    answered();
  }
}

async function post(name, body) {
  const headers = { "Content-Type": "application/json", Authorization: `token ${encodeURIComponent(token)}` };
  try {
    const response = await fetch(`api/${name}`, { method: "POST", headers, body });
    const content = await response.json();
    if (response.status === 403) return { lost: content.problem };
    return response.ok ? { answer: content, problem: null } : { answer: null, problem: content.problem };
  } catch {
    return { lost: STOPPED };
  }
}
