"""Word alignment: fast_align, and Pharaoh files."""

import difflib
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.runtime.caching import cache_folder
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, lines_fingerprint, name_of
from fairseq_neurons.text.reading import Text, read_file

Links = list[list[int]]  # for each target word, its source words, the likeliest first
STEM = 4  # letters of a word that fast_align sees, so that a form which the corpus never pairs with it still aligns
_ITERATIONS = 5
_LINK = re.compile(r"(\d{1,6})[-?p](\d{1,6})")


class FastAlign:
    """Both directions, joined by grow-diag-final-and. It sees `stem` letters of each word, or with None all of them."""

    def __init__(self, forward: Any, backward: Any, stem: int | None) -> None:
        from thot import alignment

        self._stem = stem
        self._models = {"forward": forward, "backward": backward}
        self._both = alignment.SymmetrizedAligner(forward, backward)
        self._both.heuristic = alignment.SymmetrizationHeuristic.GROW_DIAG_FINAL_AND

    @classmethod
    def trained(cls, source: Text, target: Text, stem: int | None = STEM) -> "FastAlign":
        return cls(_trained(source, target, stem), _trained(target, source, stem), stem)

    @classmethod
    def cached(cls, source: Text, target: Text, stem: int | None = STEM) -> "FastAlign":
        """Trained once for a corpus, then read from the user's cache."""
        from thot import alignment

        key = lines_fingerprint([source.fingerprint, target.fingerprint, str(stem)])
        folder = cache_folder() / f"align-{key}"
        models = {"forward": alignment.FastAlignModel(), "backward": alignment.FastAlignModel()}
        if folder.is_dir() and all(model.load(str(folder / name)) for name, model in models.items()):
            return cls(models["forward"], models["backward"], stem)
        aligner = cls.trained(source, target, stem)
        aligner._save(folder)
        return aligner

    def _save(self, folder: Path) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, "model")
            partial.mkdir()
            if not all(model.print(str(partial / name)) for name, model in self._models.items()):
                raise InputError(f"{folder}: cannot save the aligner; free some space, or set XDG_CACHE_HOME")
            shutil.rmtree(folder, ignore_errors=True)
            try:
                partial.rename(folder)
            except OSError:
                if not folder.is_dir():  # or else another process has just saved the same
                    raise

    def align(self, sources: Sequence[str], targets: Sequence[str]) -> list[Links]:
        if not sources:
            return []
        source_stems = [_stems(line, self._stem) for line in sources]
        target_stems = [_stems(line, self._stem) for line in targets]
        joined = self._both.get_best_alignments(source_stems, target_stems)
        forward = self._models["forward"].get_best_alignments(source_stems, target_stems)
        found = []
        for words, (_, matrix), (_, best) in zip(target_stems, joined, forward, strict=True):
            links: Links = [[] for _ in words]
            likeliest = best.to_list()  # from 1
            for source, target in zip(*matrix.to_numpy().nonzero(), strict=True):
                links[target].insert(0 if likeliest[target] == source + 1 else len(links[target]), int(source))
            found.append(links)
        return found


def _stems(line: str, stem: int | None) -> list[str]:
    return [bare(word).lower()[:stem] for word in line.split()]


def _trained(source: Text, target: Text, stem: int | None) -> Any:
    from thot import alignment

    model = alignment.FastAlignModel()
    for pair in zip(source.lines, target.lines, strict=True):
        if all(pair):
            model.add_sentence_pair(_stems(pair[0], stem), _stems(pair[1], stem))
    model.start_training()
    for _ in range(_ITERATIONS):
        model.train()
    model.end_training()
    return model


@dataclass(frozen=True)
class PharaohFile:
    """A line of links such as "0-0 2-1" (source word, target word) for each line of a text."""

    name: str
    source: Text
    lines: list[list[tuple[int, int]]]

    @classmethod
    def read(cls, path: AnyPath, source: Text) -> "PharaohFile":
        name = name_of(path)
        lines = read_file(path)
        count = len(source.lines)
        while len(lines) > count and not lines[-1].strip():
            lines.pop()
        if len(lines) > count or any(source.lines[len(lines) :]):
            raise InputError(
                f"{name} has {len(lines):,} lines but {source.name} has {count:,}: "
                "give a line of links for each, blank lines included, and no title"
            )
        return cls(name, source, [_pairs(line, f"{name}, line {number}") for number, line in enumerate(lines, 1)])

    def links(self, line: int, translation: str) -> Links:
        words = len(self.source.lines[line].split())
        links: Links = [[] for _ in translation.split()]
        for source, target in self.lines[line]:
            if source >= words or target >= len(links):
                raise InputError(
                    f"{self.name}, line {line + 1}: {source}-{target} is past the {words} source words or the "
                    f"{len(links)} of the translation {translation[:40]!r}; align the source to that, split at "
                    "spaces, counting from 0"
                )
            links[target].append(source)
        return links


def _pairs(line: str, where: str) -> list[tuple[int, int]]:
    pairs = []
    for item in line.split():
        match = _LINK.fullmatch(item.lower())
        if not match:
            raise InputError(f"{where}: {item[:20]!r} is not a link; give pairs such as 0-0 2-1 between spaces")
        pairs.append((int(match[1]), int(match[2])))
    return pairs


def carried_over(links: Links, before: str, after: str) -> Links:
    """For a changed translation: a word keeps its links, and a new word takes those of the words that it replaces."""
    old = [bare(word).lower() for word in before.split()]
    new = [bare(word).lower() for word in after.split()]
    carried: Links = []
    for _, start, stop, first, last in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        merged = list(dict.fromkeys(source for own in links[start:stop] for source in own))
        carried += links[start:stop] if stop - start == last - first else [merged] * (last - first)
    return carried
