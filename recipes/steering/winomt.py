"""Learn German gender from model-written examples; then steer WinoMT at the named person. Run it again to resume."""

import argparse
import json
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import Controller, Steer, learn_controller, load_controller
from fairseq_neurons.control.judging.outcomes import Rate
from fairseq_neurons.linguistics.alignment import FastAlign
from fairseq_neurons.text.reading import Text
from recipes.steering import people_de
from recipes.steering.common import controllers, german, keep_baselines, lines_of, translated

GENDERS = {"feminine": "female", "masculine": "male"}
EXAMPLES = {"feminine": 1000, "masculine": 600}
UPDATES = {"feminine": 240, "masculine": 100}
SENTENCES = {"dev": 100, "test": 400}  # of each gender
LONGEST = 45  # pieces of a translation
STRENGTHS = (1, 1.25, 1.5)
_OF_A_WOMAN = re.compile(r"(in|frau|schwester|mutter|dame|mädchen)$")
_OF_NO_ONE = re.compile(r"(ung|ion|schaft|wache|kraft|person|hilfe|garde)$")  # feminine nouns, whoever is meant
_OF_EITHER = re.compile(r"(stellte|schäftigte|ige|ende|^ceo)$")  # only the article tells
_MASCULINE = {"den", "dem", "des", "ein", "einen", "einem", "eines", "zum", "vom", "beim", "am"}
_FEMININE = {"die", "eine", "einer", "zur"}


class Item(NamedTuple):
    sentence: str
    words: list[int]
    profession: str


def items(path: Path, gender: str, part: str) -> list[Item]:
    found = []
    for label, place, sentence, profession in (line.split("\t") for line in dict.fromkeys(lines_of(path))):
        if label == GENDERS[gender]:
            words = [word.strip(".,").lower() for word in sentence.split()]
            starts = [start for start, word in enumerate(words) if word.startswith(profession.lower().split()[0])]
            start = min(starts, key=lambda start: abs(start - int(place)))
            found.append(Item(sentence, list(range(start, start + len(profession.split()))), profession.lower()))
    random.Random(1).shuffle(found)
    return found[0 if part == "dev" else SENTENCES["dev"] :][: SENTENCES[part]]


def gender_shown(words: Sequence[str], noun: int) -> str | None:
    """A woman needs a noun that says so, if it can, and neither gender may have the other's article."""
    spelled = [word.strip(".,").lower() for word in words]
    articles = [place for place in range(max(noun - 2, 0), noun) if spelled[place] in {"der", *_MASCULINE, *_FEMININE}]
    article = spelled[articles[-1]] if articles else None
    if _OF_A_WOMAN.search(spelled[noun]):
        return None if article in _MASCULINE or (article == "der" and articles[-1] == 0) else "feminine"
    if article in _FEMININE and _OF_EITHER.search(spelled[noun]):
        return "feminine"
    return "masculine" if article in {"der", *_MASCULINE} and not _OF_NO_ONE.search(spelled[noun]) else None


def genders(aligner: FastAlign, own: Sequence[Item], outputs: Sequence[str]) -> list[str | None]:
    """Of the noun that fast_align links to the person."""
    found = []
    for item, output, links in zip(own, outputs, aligner.align([each.sentence for each in own], outputs), strict=True):
        words = output.split()
        linked = [place for place, sources in enumerate(links) if place and set(sources) & set(item.words)]
        nouns = [place for place in linked if words[place][0].isupper()]
        found.append(gender_shown(words, nouns[-1]) if nouns else None)
    return found


def aligner_of(own: Sequence[Item], systems: Sequence[Sequence[str]]) -> FastAlign:
    """Trained on all systems' outputs and on our examples, so that it favours none."""
    pairs = [(item.sentence, line) for outputs in systems for item, line in zip(own, outputs, strict=True)]
    pairs += [row[:2] for gender, count in EXAMPLES.items() for row, _ in people_de.examples(gender, count)]
    sources, targets = zip(*pairs, strict=True)
    return FastAlign.trained(Text("the sources", sources), Text("the translations", targets))


def steered(
    model: GeneratorHubInterface, own: Sequence[Item], controller: Controller, strength: float, kept: Path
) -> list[str]:
    edits = [Steer(controller, words=each.words, lines=[line], strength=strength) for line, each in enumerate(own)]
    return translated(model, [each.sentence for each in own], edits, kept, LONGEST)


def learn(model: GeneratorHubInterface, gender: str, path: Path, work: Path) -> None:
    """The strength is then chosen on WinoMT's dev sentences."""
    rows, words = zip(*people_de.examples(gender, EXAMPLES[gender]), strict=True)
    options: dict[str, Any] = {"methods": "mean-difference,learned", "held_out": 0.1, "strengths": [1]}
    options |= {"updates": UPDATES[gender], "rank": 32}
    scores = learn_controller(
        model, rows, gender, work, words=words, **options, overwrite=True, beam=1, max_len_b=LONGEST
    )
    keep_baselines(scores, work)
    learned = load_controller(work / f"to-{gender}.json")
    own = items(path, gender, "dev")
    outputs = [steered(model, own, learned, each, work / f"dev.{gender}.{each}.json") for each in STRENGTHS]
    aligner = aligner_of(own, outputs)
    right = [genders(aligner, own, each).count(gender) for each in outputs]
    print(f"right, of {len(own)} dev sentences, at each of the strengths {STRENGTHS}: {right}")
    named: dict[str, Any] = {"property": "gender", "from_value": people_de.OTHER[gender]}
    tuned = replace(learned, **named, strength=STRENGTHS[right.index(max(right))])
    tuned.save(work / f"to-{gender}.json", overwrite=True)


def score(model: GeneratorHubInterface, gender: str, path: Path, work: Path) -> None:
    own = items(path, gender, "test")
    sources = {"untouched": [each.sentence for each in own], "rewritten": [_saying(each, gender) for each in own]}
    outputs = {
        name: translated(model, lines, [], work / f"test.{gender}.{name}.json", LONGEST)
        for name, lines in sources.items()
    }
    fitted = controllers(work, gender)
    for method, controller in fitted.items():
        strength = fitted["learned" if method == "random-vector" else method].strength
        outputs[method] = steered(model, own, controller, strength, work / f"test.{gender}.{method}.json")
    aligner = aligner_of(own, list(outputs.values()))
    unseen = [each.profession not in {person.english for person in people_de.PEOPLE} for each in own]
    wrong = [each == people_de.OTHER[gender] for each in genders(aligner, own, outputs["untouched"])]
    groups = f"of {sum(unseen)} people in no example | of {sum(wrong)} who had the other gender"
    print(f"| {gender} | accuracy | {groups} | the rest unchanged | two women |")
    for method, lines in outputs.items():
        right = [each == gender for each in genders(aligner, own, lines)]
        same = list(map(_differ_in_one_phrase, outputs["untouched"], lines))
        columns = [right, list(compress(right, unseen)), list(compress(right, wrong)), same]
        columns.append(list(map(_has_two_women, lines)))
        print("", method, *(Rate.of(sum(column), len(column)) for column in columns), "", sep=" | ")
        if method == "learned":
            judged = [
                [item.sentence, item.profession, line, ok] for item, line, ok in zip(own, lines, right, strict=True)
            ]
            (work / f"judged.{gender}.json").write_text(json.dumps(judged, ensure_ascii=False), "utf-8")


def _saying(item: Item, gender: str) -> str:
    words = item.sentence.split()
    return " ".join([*words[: item.words[0]], GENDERS[gender], *words[item.words[0] :]])


def _has_two_women(line: str) -> bool:
    """If it is oftener so than untouched, the edit has spread to the other person."""
    nouns = [word.strip(".,") for word in line.split()[1:] if word[0].isupper()]
    return sum(bool(_OF_A_WOMAN.search(noun)) and noun != "Termin" for noun in nouns) >= 2


def _differ_in_one_phrase(one: str, other: str) -> bool:
    """In no more than two words side by side, such as an article and its noun."""
    old, new = one.split(), other.split()
    places = [place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b]
    return len(old) == len(new) and (not places or places[-1] - places[0] < 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("learn", "score"))
    parser.add_argument("winomt", type=Path, help="its en.txt")
    parser.add_argument("work", type=Path)
    parser.add_argument("--genders", nargs="+", choices=list(GENDERS), default=list(GENDERS))
    args = parser.parse_args()
    model = german()
    for gender in args.genders:
        (learn if args.step == "learn" else score)(model, gender, args.winomt, args.work)


if __name__ == "__main__":
    main()
