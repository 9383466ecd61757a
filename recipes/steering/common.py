"""What the German studies share."""

import json
from collections.abc import Sequence
from pathlib import Path

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import Controller, SteeringScores, intervene, load_controller, load_model
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.text.reading import as_text

BASELINES = ("vector", "mean-difference", "random-vector")
LONGEST = 120  # pieces of a translation


def german() -> GeneratorHubInterface:
    return load_model("google-t5/t5-small", source_lang="en", target_lang="de")


def lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def keep_baselines(scores: SteeringScores, folder: Path) -> None:
    print(*(table.printed() for table in scores.tables()[:-1]), *scores.findings(), sep="\n")
    for method in scores.baselines.keys() & BASELINES:
        scores.baselines[method].save(folder / f"{method}.{scores.name}.json", overwrite=True)


def controllers(folder: Path, name: str) -> dict[str, Controller]:
    files = {method: f"{method}.{name}.json" for method in BASELINES} | {"learned": f"to-{name}.json"}
    return {method: load_controller(folder / file) for method, file in files.items() if (folder / file).exists()}


def translated(
    model: GeneratorHubInterface, lines: Sequence[str], edits: Sequence[Edit], kept: Path, longest: int = LONGEST
) -> list[str]:
    if not kept.exists():
        with intervene(model, edits):
            translations = Translator(model, as_text(list(lines)), beam=1, max_len_b=longest).translate()
        kept.write_text(json.dumps(translations, ensure_ascii=False, indent=0), "utf-8")
    return json.loads(kept.read_text("utf-8"))
