"""One self-contained HTML page: no network, every piece of text escaped, and no script but its own."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from fairseq_neurons.report.names import for_people
from fairseq_neurons.report.terms import Glossary
from fairseq_neurons.runtime.folders import save_text
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.text.differences import marked

_SCRIPTS = ("dom.js", "words.js", "card.js", "neurons.js", "relevance.js", "report.js")  # each after what it imports
_FINDINGS_IN_THE_SUMMARY = 4  # of each section


@dataclass(frozen=True)
class Section:
    title: str
    template: str  # a file in templates/
    content: dict[str, Any] = field(default_factory=dict)
    findings: Sequence[str] = ()  # the page opens with the first of these
    origins: Sequence[Origin] = ()  # of its results

    @property
    def edits(self) -> list[str]:
        """Those that were active when any of its results was made."""
        return list(dict.fromkeys(edit for origin in self.origins for edit in origin.edits))

    @property
    def unchecked(self) -> bool:
        return any(origin.unchecked for origin in self.origins)


def origins_of(results: Iterable[Result]) -> list[Origin]:
    return [result.origin for result in results]


def write_page(path: Path, title: str, introduction: Sequence[str], sections: Sequence[Section]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"fixed": fixed, "for_people": for_people, "marked_against": marked, "prose": _prose}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    script = _script(environment)
    page = environment.get_template("page.html").render(
        title=title,
        introduction=introduction,
        sections=sections,
        most_findings=_FINDINGS_IN_THE_SUMMARY,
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
