"""Plant errors in real translations, and measure how well each flag tells them from the intact ones."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from fairseq_neurons import BUNDLE, load_model, trace_relevance
from fairseq_neurons.linguistics.features import finite_tense
from fairseq_neurons.linguistics.negation import negating
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.relevance.flags import KINDS, Negations
from fairseq_neurons.relevance.results import Trace

FALSE_ALARMS = 0.05
Pair = tuple[str, str]


def planted(pairs: list[Pair], draw: random.Random) -> Iterator[tuple[str, Pair, Pair]]:
    """The kind of error, an intact pair, and a pair with the error. Words of under four letters are left alone.

    The intact pair is the same one, except for negation: there it is any with a negation that the flag could doubt.
    """
    lexicon = [word for _, target in pairs for word in target.split()[1:] if word.isalpha() and len(word) > 3]
    negated = {
        "lost negation": [pair for pair in pairs if negating(pair[0].split(), "en")],
        "added negation": [pair for pair in pairs if negating(pair[1].split(), "es")],
    }
    for (source, target), tagged in zip(pairs, Tagger("es").tag(target for _, target in pairs), strict=True):
        words, changed = target.split(), {}
        if inner := [place for place, word in enumerate(words) if place and word.isalpha() and len(word) > 3]:
            place, gap = draw.choice(inner), draw.randrange(1, len(words))
            changed["omitted"] = words[:place] + words[place + 1 :]
            changed["unrelated"] = [*words[:gap], draw.choice(lexicon), *words[gap:]]
            if len({bare(word).lower() for word in words}) < len(words):  # so that spelling alone cannot tell
                gap = draw.randrange(place + 1, len(words)) if place + 1 < len(words) else place
                changed["repeated"] = [*words[:gap], words[place], *words[gap:]]
        theirs, ours = negating(source.split(), "en"), negating(words, "es")
        if theirs and [bare(words[place]).lower() for place in ours] == ["no"] and words[ours[0]].isalpha():
            changed["lost negation"] = words[: ours[0]] + words[ours[0] + 1 :]
        verbs = [place for place, word in enumerate(tagged) if any(map(finite_tense, word))]
        if verbs and verbs[0] and not (theirs or ours) and tagged[verbs[0] - 1][-1].pos in ("NOUN", "PROPN", "ADV"):
            changed["added negation"] = [*words[: verbs[0]], "no", *words[verbs[0] :]]
        for kind, new in changed.items():
            first = new[0].capitalize() if words[0].istitle() else new[0]
            intact = draw.choice(negated[kind]) if kind in negated else (source, target)
            yield kind, intact, (source, " ".join([first, *new[1:]]))


def worst(kind: str, trace: Trace, matrix: np.ndarray) -> float:
    scores = KINDS[kind].score(trace.source, trace.target, matrix, Negations(("en", "es")))
    return max(scores.values(), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs=2, metavar="TEXT", help="held-out English, and its translation")
    parser.add_argument("--sentences", type=int, default=300, help="for each kind of error")
    args, draw = parser.parse_args(), random.Random(1)
    pairs = list(dict(zip(*(path.read_text("utf-8").splitlines() for path in args.texts), strict=True)).items())
    draw.shuffle(pairs)
    errors = list(planted(pairs, draw))
    model = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", cpu=True)
    print("| flag | pairs | AUC from relevance | attention | words alone | errors found | false alarms | threshold |")
    for kind, flag in KINDS.items():
        both = [pair for found, *own in errors if found == kind for pair in own][: 2 * args.sentences]
        traces = trace_relevance(model, [x for x, _ in both], target=[y for _, y in both]).traces
        wrong, cells = np.arange(len(both)) % 2 == 1, []
        scores = np.array(
            [
                [worst(kind, x, matrix) for matrix in (x.output.source, x.attention, np.full_like(x.attention, 0.5))]
                for x in traces
            ]
        ).T
        draws = [
            (2 * rows[:, None] + [0, 1]).ravel()
            for rows in np.random.default_rng(1).integers(len(both) // 2, size=(200, len(both) // 2))
        ]
        for own in scores:
            low, high = np.percentile([roc_auc_score(wrong, own[rows]) for rows in draws], [2.5, 97.5])
            cells.append(f"{roc_auc_score(wrong, own):.2f} ({low:.2f}-{high:.2f})")
        cells += [f"{(scores[0, side] > flag.threshold).mean():.0%}" for side in (wrong, ~wrong)]
        fitting = np.quantile(scores[0, ~wrong], 1 - FALSE_ALARMS)
        print(f"| {kind} | {len(both) // 2} | {' | '.join(cells)} | {flag.threshold} (here: {fitting:.3f}) |")
        lowest = [trace.probability.min() for trace in traces]
        print(f"  the lowest probability of a word: AUC {roc_auc_score(~wrong, lowest):.2f}")


if __name__ == "__main__":
    main()
