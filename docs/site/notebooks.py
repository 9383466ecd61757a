"""A hook of MkDocs: a notebook becomes a page, with the outputs that are saved in it. A test executes it."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

# nbconvert's own template indents an output, which the theme would show as if it were code.
TEMPLATE = """{% extends "markdown/index.md.j2" %}
{% block stream %}
```{ .text .wrapped }
{{ output.text | trim }}
```
{% endblock %}
{% block data_text %}
```text
{{ output.data["text/plain"] }}
```
{% endblock %}"""


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for notebook in [file for file in files if file.src_uri.endswith(".ipynb")]:
        path = Path(notebook.src_uri)
        exporter = MarkdownExporter(raw_template=TEMPLATE)
        page, resources = exporter.from_filename(notebook.abs_src_path, {"unique_key": path.stem})
        page += f'\n<a href="{path.name}" download>Download this notebook</a>, or open `docs/{path}` in a clone.\n'
        files.append(File.generated(config, str(path.with_suffix(".md")), content=page))
        for name, picture in resources["outputs"].items():
            files.append(File.generated(config, str(path.with_name(name)), content=picture))
    return files
