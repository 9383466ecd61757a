"""Learn a controller of French gender from model-written examples: each frame, with a person put into it."""

import argparse
import itertools
import random
from dataclasses import replace
from pathlib import Path

from fairseq_neurons import learn_controller, load_model
from fairseq_neurons.linguistics.grammar import language_named
from recipes.steering.people_de import OTHER

_PEOPLE = """teacher/enseignant student/étudiant friend/ami nurse/infirmier lawyer/avocat neighbor/voisin
    singer/chanteur cook/cuisinier driver/conducteur customer/client player/joueur president/président employee/employé
    patient/patient dancer/danseur translator/traducteur guest/invité worker/travailleur director/directeur
    cousin/cousin baker/boulanger researcher/chercheur candidate/candidat reader/lecteur visitor/visiteur
    assistant/assistant musician/musicien hairdresser/coiffeur"""
# X is the person. Around a bar stand the masculine and the feminine.
_FRAMES = """The X is here. = Le|La X est ici.
    My X is very tired. = Mon|Ma X est très fatigué.|fatiguée.
    The X arrived yesterday. = Le|La X est arrivé|arrivée hier.
    I saw the X in town. = J'ai vu le|la X en ville.
    We need a good X today. = Nous avons besoin d'un|d'une bon|bonne X aujourd'hui.
    I am a X in Paris. = Je suis un|une X à Paris.
    You are the best X here. = Vous êtes le|la meilleur|meilleure X ici.
    A X wants to see you. = Un|Une X veut vous voir.
    Our X is happy. = Notre X est heureux.|heureuse.
    This X works a lot. = Ce|Cette X travaille beaucoup.
    I spoke with your X yesterday. = J'ai parlé avec votre X hier."""
EXAMPLES = 240


def examples(wanted: str) -> list[tuple[tuple[str, str, str], int]]:
    """Each row, with the place of its person."""
    french = language_named("fr")
    frames = [line.strip().split(" = ") for line in _FRAMES.splitlines()]
    found = []
    for (english, frame), entry in itertools.product(frames, _PEOPLE.split()):
        person, lemma = entry.split("/")
        source = english.replace("X", person)
        if person[0] in "aeiou":
            source = source.replace(f"a {person}", f"an {person}").replace(f"A {person}", f"An {person}")
        forms = {}
        for gender, side in (("masculine", 0), ("feminine", -1)):
            line = " ".join(word.split("|")[side] for word in frame.split()).replace(
                "X", french.singulars[lemma, gender]
            )
            forms[gender] = french.respelled(line) or line
        found.append(((source, forms[wanted], forms[OTHER[wanted]]), english.split().index("X")))
    return random.Random(1).sample(found, EXAMPLES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gender", choices=list(OTHER))
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    model = load_model("google-t5/t5-small", source_lang="en", target_lang="fr")
    rows, words = zip(*examples(args.gender), strict=True)
    scores = learn_controller(
        model,
        rows,
        args.gender,
        words=words,
        site="encoder",
        methods="learned",
        updates=24,
        strengths=[1],
        beam=1,
        max_len_b=24,
    )
    assert scores.controller is not None
    named = replace(scores.controller, property="gender", from_value=OTHER[args.gender])
    replace(scores, controller=named).save(args.work, overwrite=True)
    print(scores.tables()[0].printed(), *scores.findings(), sep="\n")


if __name__ == "__main__":
    main()
