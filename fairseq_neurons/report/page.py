"""One self-contained HTML page: no network, every piece of text escaped, and no script but its own."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from fairseq_neurons.report.conclusions import Conclusion
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.report.terms import Glossary
from fairseq_neurons.runtime.folders import save_text
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.text.differences import marked

_SCRIPTS = (
    "dom.js",
    "words.js",
    "card.js",
    "search.js",
    "neurons.js",
    "relevance.js",
    "report.js",
)  # each after what it imports
_CONCLUSIONS = 3


@dataclass(frozen=True)
class Section:
    title: str
    template: str  # a file in templates/
    content: dict[str, Any] = field(default_factory=dict)
    findings: Sequence[str] = ()
    origins: Sequence[Origin] = ()  # of its results
    conclusions: Sequence[Conclusion] = ()  # best first

    @property
    def edits(self) -> list[str]:
        """Those that were active when any of its results was made."""
        return list(dict.fromkeys(edit for origin in self.origins for edit in origin.edits))

    @property
    def unchecked(self) -> bool:
        return any(origin.unchecked for origin in self.origins)


def origins_of(results: Iterable[Result]) -> list[Origin]:
    return [result.origin for result in results]


def opening(sections: Sequence[Section]) -> list[tuple[int, Conclusion]]:
    """The conclusions that come first, each with the place of its section. No topic gets two before each has one."""
    candidates: list[tuple[int, int, int, int, Conclusion]] = []
    turns: Counter[str] = Counter()
    for place, section in enumerate(sections):
        for conclusion in section.conclusions:
            candidates.append((turns[conclusion.topic], conclusion.rank, len(candidates), place, conclusion))
            turns[conclusion.topic] += 1
    return [(place, conclusion) for *_, place, conclusion in sorted(candidates)[:_CONCLUSIONS]]


def write_page(path: Path, title: str, set_up: Sequence[str], sections: Sequence[Section], names: ModelNames) -> None:
    """Conclusions, then each section's evidence, and last the paragraphs of `set_up`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"fixed": fixed, "for_people": names.spelled, "marked_against": marked, "prose": _prose}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    script = _script(environment)
    page = environment.get_template("page.html").render(
        title=title,
        set_up=set_up,
        models=names.table(),
        sections=sections,
        conclusions=opening(sections),
        glossary=Glossary(),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    save_text(path, page, view=True)


def _script(environment: jinja2.Environment) -> str:
    """The modules, some of which the explorer shares, as one: a page opened from a file cannot import."""
    assert environment.loader is not None
    joined = "\n".join(environment.loader.get_source(environment, name)[0] for name in _SCRIPTS)
    return re.sub(r"^import .*\n|^export ", "", joined, flags=re.MULTILINE)


def _prose(html: str) -> str:
    """What a section itself says, without its data and the user's sentences."""
    data = r"<script.*?</script>|<tbody class=\"rows\">.*?</tbody>|<(dd|p) [^>]*dir=\"auto\".*?</\1>|<img [^>]*>"
    return re.sub(r"<[^>]*>", " ", re.sub(data, " ", html, flags=re.DOTALL))
