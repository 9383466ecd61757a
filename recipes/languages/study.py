"""The units of t5-small's three target languages: erase them, and switch the language. Run it again to resume.

usage: python recipes/languages/study.py WORK_FOLDER
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import sacrebleu
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import (
    BUNDLE,
    AddToNeurons,
    Comparison,
    Erase,
    SetNeurons,
    Store,
    compare_edits,
    extract_sites,
    in_direction,
    load_model,
    rank,
)
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.runtime.tables import Table

LANGUAGES = ("fr", "de", "ro")
LAYERS = [f"decoder.{layer}.ffn" for layer in range(6)]
SITES = [*LAYERS, "encoder"]
ENCODER_STRENGTH = 2  # chosen on 16 other sentences, from French to German
ERASED = [*(f"{language} units" for language in LANGUAGES), "random units", "as active units"]
SWITCHES = ("own units", "random units", "own units, set", "encoder vector")

Models = dict[str, GeneratorHubInterface]  # by target language
Chosen = dict[str, list[int]]  # units by site


class Units:
    """Each language's own units by layer, and the edits that are made of them."""

    def __init__(self, models: Models, text: list[str], work: Path) -> None:
        paths = {language: [work / f"{language}.{site}.store" for site in SITES] for language in LANGUAGES}
        for language, model in models.items():
            if not all(path.exists() for path in paths[language]):
                extract_sites(model, text, work / language, SITES, progress=True)
        found = rank([path for own in paths.values() for path in own[:-1]], work / "units", methods="specific")
        self.rankings = {language: found[f"{language}.specific"] for language in LANGUAGES}
        self.own = {
            name: each.top(each.specific.own).by_site("") for name, each in self.rankings.items() if each.specific
        }
        self.means = {}
        self.rates = {}
        for language, site in itertools.product(LANGUAGES, SITES):
            states = Store(work / f"{language}.{site}.store").activations[:]
            self.means[language, site] = states.mean(axis=0)
            self.rates[language, site] = (states > 0).mean(axis=0)
        self.random = np.random.default_rng(1)

    def erasures(self, language: str) -> dict[str, list[Edit]]:
        chosen = {f"{other} units": self.own[other] for other in LANGUAGES}
        chosen["random units"] = self.as_many(self.own[language])
        chosen["as active units"] = self.as_active(language)
        return {name: erasing(units) for name, units in chosen.items()}

    def switches(self, language: str, goal: str) -> dict[str, list[Edit]]:
        both = {site: sorted({*self.own[language].get(site, ()), *self.own[goal].get(site, ())}) for site in LAYERS}
        setting = [
            SetNeurons({unit: float(self.means[goal, site][unit]) for unit in units}, site=site)
            for site, units in self.own[goal].items()
        ]
        vector = ENCODER_STRENGTH * (self.means[goal, "encoder"] - self.means[language, "encoder"])
        return {
            f"to {goal}: own units": self.shifting(both, language, goal),
            f"to {goal}: random units": self.shifting(self.as_many(both), language, goal),
            f"to {goal}: own units, set": [*erasing(self.own[language]), *setting],
            f"to {goal}: encoder vector": [AddToNeurons(dict(enumerate(vector.tolist())), site="encoder")],
        }

    def shifting(self, chosen: Chosen, language: str, goal: str) -> list[Edit]:
        edits: list[Edit] = []
        for site, units in chosen.items():
            difference = self.means[goal, site] - self.means[language, site]
            edits.append(AddToNeurons({unit: float(difference[unit]) for unit in units}, site=site))
        return edits

    def as_many(self, chosen: Chosen) -> Chosen:
        width = len(self.means["fr", LAYERS[0]])
        return {site: self.random.choice(width, len(units), replace=False).tolist() for site, units in chosen.items()}

    def as_active(self, language: str) -> Chosen:
        """For each own unit, another of its layer that is not one, and fires most nearly as often in the language."""
        matched: Chosen = {}
        for site, units in self.own[language].items():
            rates = self.rates[language, site]
            free = np.setdiff1d(np.arange(len(rates)), units)
            matched[site] = []
            for rate in np.sort(rates[units])[::-1]:
                nearest = np.abs(rates[free] - rate).argmin()
                matched[site].append(int(free[nearest]))
                free = np.delete(free, nearest)
        return matched

    def mean_rate(self, language: str, chosen: Chosen) -> float:
        return np.concatenate([self.rates[language, site][units] for site, units in chosen.items()]).mean()


def erasing(chosen: Chosen) -> list[Edit]:
    return [Erase(units, site=site) for site, units in chosen.items()]


def untouched_translations(
    models: Models, text: list[str], count: int, work: Path
) -> tuple[list[str], dict[str, list[str]]]:
    """The first sentences whose translations have no <unk>, which a reference may not have."""
    found = {}
    for language, model in models.items():
        comparison = compare_edits(model, {}, text, output=work / f"untouched-{language}", metrics="off-target")
        found[language] = comparison.translations["untouched"]
    whole = [line for line in range(len(text)) if all("<unk>" not in own[line] for own in found.values())][:count]
    print(f"{len(whole)} of the first {whole[-1] + 1} sentences have no <unk> in any translation\n")
    return [text[line] for line in whole], {name: [own[line] for line in whole] for name, own in found.items()}


def print_tables(units: Units, comparisons: dict[str, Comparison], references: dict[str, list[str]]) -> None:
    for language, ranking in units.rankings.items():
        by_layer = [len(units.own[language].get(site, ())) for site in LAYERS]
        own, matched = (units.mean_rate(language, each) for each in (units.own[language], units.as_active(language)))
        print(
            ranking.findings()[0], f"By layer: {by_layer}. They fire on {own:.1%}, the as active ones on {matched:.1%}."
        )
    for metric in ("chrf", "off_target"):
        rows = [
            [name, *(f"{each.scores[name][metric]:.1f}" for each in comparisons.values())]
            for name in ("untouched", *ERASED)
        ]
        print("\n" + Table(metric, [["erased", *LANGUAGES], *rows]).printed())
    rows = [["switch", *SWITCHES]]
    for language, goal in itertools.permutations(LANGUAGES, 2):
        comparison = comparisons[language]
        cells = []
        for name in (f"to {goal}: {switch}" for switch in SWITCHES):
            chrf = sacrebleu.corpus_chrf(comparison.translations[name], [references[goal]]).score
            cells.append(f"{comparison.extras[name].get(f'off_target.{goal}', 0):.0f} / {chrf:.1f}")
        rows.append([f"{language} to {goal}", *cells])
    print("\n" + Table("In the wanted language (%) / chrF against the model's own translation into it", rows).printed())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    sentences = [line for line in (BUNDLE / "sample.en").read_text("utf-8").splitlines() if len(line.split()) >= 7]
    ranked = sentences[:200]
    candidates = [line for line in dict.fromkeys(sentences[500:]) if line not in sentences[:500]][:120]
    model = load_model("google-t5/t5-small", source_lang="en", target_lang="fr", beam=1, max_len_b=40)
    models = {language: in_direction(model, target_lang=language) for language in LANGUAGES}
    units = Units(models, ranked, work)
    scored, references = untouched_translations(models, candidates, 100, work)
    comparisons = {}
    for language, model in models.items():
        edits = units.erasures(language)
        for goal in LANGUAGES:
            edits |= units.switches(language, goal) if goal != language else {}
        arguments = model, edits, scored, references[language], work / language
        comparisons[language] = compare_edits(*arguments, metrics="chrf,off-target", progress=True)
    print_tables(units, comparisons, references)


if __name__ == "__main__":
    main()
