"""On held-out text: how well does each score find planted errors, and how often are good translations flagged?"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.relevance.errors.verdict import verdict_on
from fairseq_neurons.relevance.trust.aucs import ALL, compared
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.runtime.files import write_text
from fairseq_neurons.runtime.intervals import wilson
from recipes.suspicion.corpora import Pair
from recipes.suspicion.planting import Planted
from recipes.suspicion.studies import Observed, Sample, Study, parser_of, sampled

STUDIES = [
    Study("LSTM", "Tatoeba", "es", good=400, planted=150),
    Study("Transformer", "Tatoeba", "es", good=400, planted=150),
    Study("t5-small", "UN", "fr", good=120, planted=40),
    Study("LSTM", "UN", "es", good=200),
    Study("Transformer", "UN", "es", good=200),
    # Neither these corpora, nor the wide LSTM and flan-t5-small, took part in the fit.
    Study("Transformer", "PUD", "es", good=300),
    Study("wide LSTM", "PUD", "es", good=300),
    Study("t5-small", "CoCoA-MT", "de", good=100),
    Study("flan-t5-small", "CoCoA-MT", "de", good=150),
    *(
        Study("LSTM", "Tatoeba", "es", good=0, planted=10, method=method)
        for method in ("occlusion", "lrp", "gradient", "integrated-gradients")
    ),
]
_FUNCTION_WORDS = ("DET", "ADP", "PRON", "AUX", "PART", "CCONJ", "SCONJ")

Scored = Mapping[Pair, ScoredLine]


def scored_line(observed: Observed) -> ScoredLine:
    evidence = observed.evidence
    suspicion, flags = verdict_on(evidence)
    words = [list(side.words) for side in (evidence.source, evidence.target)]
    scores = {"log_probability": -evidence.surprise.mean(), "source_share": observed.source_share}
    return ScoredLine(0, *words, suspicion=suspicion, flags=flags, **scores)


def error_row(kind: str, errors: Sequence[Planted], scored: Scored) -> list[str]:
    intact = [scored[pair] for pair in dict.fromkeys(error.intact for error in errors)]
    wrong = [scored[error.wrong] for error in errors]
    aucs = {each.score: each for each in compared(kind, intact, wrong)}
    scores = ("suspicion", "log_probability", "source_share")
    better = max((aucs[score] for score in scores[1:] if score in aucs), key=lambda each: each.auc.value)
    named = ""
    if all(error.word is not None for error in errors):
        side = "source" if "noun" in kind else "target"
        flagged = [({flag.word for flag in line.flags if flag.side == side}) for line in wrong]
        hits = sum(error.word in words for error, words in zip(errors, flagged, strict=True))
        named = f"{hits} of {sum(map(bool, flagged))}"
    cells = [f"{aucs[score].auc.value:.3f}" if score in aucs else "" for score in scores]
    return [kind, str(len(errors)), *cells, f"{better.behind:+.3f}", _flagged(wrong), _flagged(intact), named]


def _flagged(lines: Sequence[ScoredLine]) -> str:
    return f"{sum(bool(line.flags) for line in lines) / len(lines):.0%}"


def errors_table(errors: Sequence[Planted], scored: Scored) -> str:
    kinds = defaultdict(list)
    for error in errors:
        kinds[error.kind].append(error)
    header = ["error", "pairs", "suspicion", "log-probability", "source's share", "lead over the better"]
    rows = [[*header, "flagged", "intact flagged", "right word"]]
    rows.append(["---"] * len(rows[0]))
    rows += [error_row(kind, own, scored) for kind, own in {**kinds, ALL: errors}.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def on_function_words(lines: Iterable[ScoredLine]) -> str:
    """By a tagger, which knows nothing of the flags' list."""
    flagged = [line for line in lines if any(flag.kind == "omitted" for flag in line.flags)]
    tagged = Tagger("en").tag((" ".join(line.source) for line in flagged), entities=False)
    classes = [
        words[flag.word][0].pos
        for line, words in zip(flagged, tagged, strict=True)
        for flag in line.flags
        if flag.kind == "omitted"
    ]
    return f"{sum(each in _FUNCTION_WORDS for each in classes)} of {len(classes)} omitted words are function words."


def report(sample: Sample) -> str:
    scored = {pair: scored_line(each) for pair, each in sample.observed(source_share=bool(sample.errors))}
    parts = [f"## {sample.study}"]
    if sample.good:
        flagged = [scored[pair] for pair in sample.good if scored[pair].flags]
        parts.append(
            f"Of {len(sample.good)} human translations, {wilson(len(flagged), len(sample.good)):.1%} are flagged."
        )
        parts += [f"- {x.described_flags()}: {' '.join(x.source)} → {' '.join(x.target)}" for x in flagged[:10]]
    if sample.errors:
        parts += [errors_table(sample.errors, scored)]
        parts += [on_function_words(scored[error.wrong] for error in sample.errors if "noun" in error.kind)]
    return "\n\n".join(parts)


def main() -> None:
    args = parser_of(__doc__).parse_args()
    reports = []
    for study in STUDIES:
        with sampled(study, "test", args) as sample:
            reports.append(report(sample))
        write_text(args.work / "suspicion.md", "\n\n".join(reports) + "\n")
    print(f"Wrote {args.work / 'suspicion.md'}")


if __name__ == "__main__":
    main()
