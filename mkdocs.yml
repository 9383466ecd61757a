site_name: fairseq-neurons
site_description: Find, explain, erase and steer the neurons of a translation model
site_dir: build/manual
strict: true
use_directory_urls: false # so that the pages open from a folder too; only the search needs a server
exclude_docs: /site/**/*.py
watch: [fairseq_neurons]

nav:
  - Start:
      - index.md
      - Installing: install.md
      - The explorer: explorer.md
      - Models from Hugging Face: hugging-face.md
      - Your own checkpoint: own-checkpoint.md
      - Your text: text.md
      - Python: python.md
  - Guides:
      - Find:
          - Shared neurons: ranking.md
          - Probing: probing.md
          - Attention heads: heads.md
          - Patching: patching.md
          - Lenses: lenses.md
          - Attribution: relevance.md
      - Change:
          - Edits: edits.md
          - Erasure: erasure.md
          - Concept erasure: concepts.md
          - Steering: control.md
      - Whole studies:
          - Train your own models: tutorial.md
          - A study of gender: gender-study.md
      - Scale up and share:
          - The report: report.md
          - Long jobs: cluster.md
          - Add an architecture: new-architecture.md
  - Results:
      - results.md
      - Erasure: results/erasure.md
      - When shared neurons matter: results/factors.md
      - What neurons track: results/probing.md
      - Steering: results/control.md
      - Attribution: results/relevance.md
      - Performance: performance.md
  - Reference:
      - Commands and flags: reference/commands.md
      - Functions and classes: reference/python.md
      - Glossary: reference/glossary.md
      - Sites and words: reference/sites.md
      - File formats: reference/formats.md
      - Limits of size: reference/limits.md
      - Overwriting: reference/overwriting.md
      - Checks of text: reference/text-checks.md
      - The character-CNN LSTM: reference/charcnn.md
  - Contributing:
      - architecture.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # no page fetches anything
  features: [navigation.tabs, navigation.tabs.sticky, navigation.sections, navigation.footer, content.code.copy, search.highlight, toc.follow]
  icon:
    logo: material/graph-outline
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: indigo
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: indigo
extra_css: [site/manual.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # the anchors that GitHub makes

hooks:
  - docs/site/reference.py
  - docs/site/repository.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [dataclasses, docs/site/signatures.py]
            docstring_style: google
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, returns_multiple_items: false, returns_named_value: false }
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_symbol_type_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            line_length: 88
            members_order: source
            # How a result is saved and read is no part of the interface.
            filters: ["!^_", "!^(prepared|files|write|to_fields|from_bytes|stem)$"]
