"""How long an edit takes to show in the explorer: through its real server, beside a plain translation."""

import http.client
import json
import logging
import random
import statistics
import threading
import time
from collections.abc import Iterator
from typing import Any

from measuring import ratio, row, sample, seconds

from fairseq_neurons.demo.explored import default_models
from fairseq_neurons.explorer.app import make_app
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.explorer.serving import HOST, Server, listen

SENTENCES = 30
MOST_SECONDS = {"t5-small-fr": 0.6, "lstm1": 0.3, "transformer": 0.3}


def edits_for(explored: ExploredModel, draw: random.Random) -> Iterator[list[dict[str, Any]]]:
    """A growing stack, as a user builds it. No two are alike, so none is answered from memory."""
    first, second = draw.sample(range(explored.sites["encoder"].width), 2)
    stack: list[dict[str, Any]] = [{"op": "set", "site": "encoder", "neurons": first, "value": draw.uniform(-10, 10)}]
    yield stack
    yield [*stack, {"op": "erase", "site": "encoder", "neurons": second, "words": [0]}]
    for name in list(explored.controllers)[:1]:
        yield [*stack, {"op": "steer", "controller": name, "strength": draw.uniform(0.5, 1.5)}]


def measure(explored: ExploredModel, server: Server) -> None:
    connection = http.client.HTTPConnection(HOST, server.port)

    def ask(text: str, edits: list[dict[str, Any]]) -> None:
        body = json.dumps({"model": explored.name, "text": text, "edits": edits})
        connection.request("POST", "/api/translation", body.encode(), {"Authorization": f"token {server.token}"})
        answer = json.load(connection.getresponse())
        assert "problem" not in answer, answer

    draw = random.Random(1)
    beam = explored.model.cfg.generation.beam
    waited = []
    worked = []
    plain = []
    for text in sample("en")[:SENTENCES]:
        plain.append(seconds(lambda: explored.model.translate(text, beam=beam)))  # noqa: B023
        connection.close()  # the server drops one that has stood idle
        ask(text, [])
        for edits in edits_for(explored, draw):
            start = time.perf_counter()
            worked.append(seconds(lambda: ask(text, edits)))  # noqa: B023
            waited.append(time.perf_counter() - start)
    job = f"an edit in the explorer, {explored.title.partition(' (')[0]}"
    wall = statistics.median(waited)
    cpu = statistics.median(worked)
    measured = f"{1000 * wall:.0f} ms by the clock, {1000 * cpu:.0f} ms of CPU"
    most = MOST_SECONDS[explored.name]
    row(f"{job}, median of {len(waited)}", "", measured, f"≤ {1000 * most:.0f} ms", wall <= most)
    ratio(job, "fairseq's `translate`", cpu, statistics.median(plain), None)


def main() -> None:
    explored_models = default_models(GivenFiles(), ["--cpu"]).models
    with listen(0) as listener:
        server = Server(listener)
        thread = threading.Thread(target=server.run, args=[make_app(explored_models, server.token)])
        thread.start()
        try:
            for explored in explored_models:
                if explored.name in MOST_SECONDS:
                    measure(explored, server)
        finally:
            server.stop()
            thread.join()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
