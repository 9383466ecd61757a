"""Texts for steering gender: Tatoeba's sentences about a person, each with other people put in that person's place.

The corpus has few such sentences, and most that translate as feminine are about a nurse. Train, valid and test get
their sentences from their own parts of the corpus, and share the model-written list of people.
"""

import argparse
import random
import re
from pathlib import Path

_LISTED = """teacher student friend doctor nurse lawyer secretary neighbor singer writer boss cook driver engineer
    artist cousin customer dentist journalist scientist player president expert employee owner patient tourist thief
    liar enemy author dancer painter pianist swimmer translator foreigner stranger partner guest judge professor
    worker"""
PEOPLE = _LISTED.split()
PERSON = re.compile(rf"\b(?:(?P<article>[Aa])n? )?(?P<person>{'|'.join(PEOPLE)})(?P<plural>s?)\b")
FIXED = re.compile(r"\b(Tom|Mary|John|bus|taxi|truck|year|tennis|soccer)\b")  # a person's gender, or trade
ABOUT_HER = {  # model-written, since the corpus's held-out parts have almost none
    "train": [],
    "valid": [
        "She is a quiet doctor.",
        "She was my last doctor.",
        "Is she your new doctor?",
        "I know she is a doctor.",
    ],
    "test": [
        "She is a rich doctor.",
        "She was a young doctor.",
        "She is our new doctor.",
        "She was never a doctor.",
        "She is the only doctor here.",
        "I think she is a good doctor.",
        "She is a doctor in Canada.",
        "Was she a famous doctor?",
        "She isn't my doctor.",
        "Now she is a doctor.",
    ],
}
FEMININE = {"He": "She", "he": "she", "His": "Her", "his": "her", "him": "her"}
LONGEST = 8  # words
SENTENCES = {"train": 5000, "valid": 450, "test": 1000}


def with_person(sentence: str, person: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        article = f"{match['article']}{'n' * (person[0] in 'aeiou')} " if match["article"] else ""
        plural = re.sub("y$", "ie", person).replace("thief", "thieve").replace("boss", "bosse") + "s"
        return article + (plural if match["plural"] else person)

    return PERSON.sub(replacement, sentence, count=1)


def variants(lines: list[str], count: int) -> list[str]:
    """A sentence about "he" is also said about "she". Those are drawn oftener, since few others come out feminine."""
    frames = [line for line in lines if PERSON.search(line) and not FIXED.search(line) and len(line.split()) <= LONGEST]
    about_her = [re.sub(r"\w+", lambda word: FEMININE.get(word[0], word[0]), line) for line in frames]
    about_her = [line for line in about_her if re.search(r"\b[Ss]he(?:'s| is| was| became)\b", line)]
    draw = random.Random(1)
    made = []
    for group, share in ((about_her, 0.45), (frames, 0.55)):
        every = sorted({with_person(frame, person) for frame in group for person in PEOPLE})
        made += draw.sample(every, min(int(share * count), len(every)))
    return list(dict.fromkeys(made))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="what prepare.py wrote")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    held_out: set[str] = set()
    for name in ("test", "valid", "train"):
        lines = (args.text / f"{name}.en").read_text("utf-8").splitlines() + ABOUT_HER[name]
        # Two sentences that differ only in the person, or in "he" and "she", must fall on the same side.
        shapes = {line: shape(line) for line in lines if PERSON.search(line)}
        own = [line for line, shape in shapes.items() if shape not in held_out]
        held_out |= set(shapes.values())
        made = variants(own, SENTENCES[name])
        (args.output / f"{name}.en").write_text("".join(f"{line}\n" for line in made), "utf-8")
        print(f"{name}: {len(made):,} sentences, in {len(set(map(shape, made))):,} shapes")


def shape(line: str) -> str:
    return re.sub(r"\w+", lambda word: FEMININE.get(word[0], word[0]), with_person(line, "doctor")).lower()


if __name__ == "__main__":
    main()
