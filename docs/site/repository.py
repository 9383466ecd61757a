"""A hook of MkDocs: a file outside docs/ that a page links to, such as a recipe's README, joins the site."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    unread = [DOCS / file.src_uri for file in files.documentation_pages() if file.src_uri.endswith(".md")]
    unread += ROOT.glob("C*.md")  # the changelog and the page for contributors, which only the navigation names
    for page in unread:
        linked = [_target(page, link) for link in LINK.findall(page.read_text("utf-8"))] if page.suffix == ".md" else []
        for path in [page, *linked]:
            if path.is_file() and not path.is_relative_to(DOCS) and _in_site(path) not in files.src_uris:
                place = _in_site(path)
                files.append(File.generated(config, place, abs_src_path=str(path), inclusion=InclusionLevel.NOT_IN_NAV))
                unread.append(path)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    source = Path(page.file.abs_src_path or DOCS / page.file.src_uri)
    folder = Path(page.file.src_uri).parent
    return LINK.sub(lambda link: os.path.relpath(_in_site(_target(source, link[0])), folder), markdown)


def _target(page: Path, link: str) -> Path:
    path = Path(os.path.normpath(page.parent / link))
    return path / "README.md" if path.is_dir() else path


def _in_site(path: Path) -> str:
    if path.suffix == ".ipynb":  # see notebooks.py
        path = path.with_suffix(".md")
    return str(path.relative_to(DOCS) if path.is_relative_to(DOCS) else "repository" / path.relative_to(ROOT))
