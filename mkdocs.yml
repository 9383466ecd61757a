site_name: fairseq-neurons
site_description: Find, explain, erase and steer the neurons of a translation model
site_dir: build/manual
strict: true
use_directory_urls: false # so that the pages open from a folder too; only the search needs a server
exclude_docs: /site/**/*.py
watch: [fairseq_neurons]

nav:
  - Start:
      - Overview: index.md
      - Installing: install.md
      - The explorer: explorer.md
      - Models from Hugging Face: hugging-face.md
      - Your own checkpoint: own-checkpoint.md
      - Your text: text.md
      - Python: python.md
      - A tour in a notebook: tour.md
  - Guides:
      - What the model holds:
          - Shared neurons: ranking.md
          - Units of a language or domain: specific.md
          - Probing: probing.md
          - Sparse features: features.md
          - Lenses: lenses.md
          - Over training: training.md
      - What it uses:
          - Erasure: erasure.md
          - Attention heads: heads.md
          - Patching: patching.md
          - Attribution: relevance.md
          - Suspicious translations: suspicion.md
      - How to change it:
          - Edits: edits.md
          - Steering: control.md
          - Steering, as in the paper: control-protocol.md
          - Concept erasure: concepts.md
          - Comparing edits: evaluate.md
      - Whole studies:
          - Train your own models: tutorial.md
          - A study of gender: gender-study.md
          - The languages of T5: languages.md
      - Scale up and share:
          - The report: report.md
          - Long jobs: cluster.md
          - Add an architecture: new-architecture.md
  - Results:
      - Overview: results.md
      - Both papers on t5-small: results/t5.md
      - Erasure: results/erasure.md
      - When shared neurons matter: results/factors.md
      - What neurons track: results/probing.md
      - Languages: results/languages.md
      - Features beside neurons: results/features.md
      - Steering: results/control.md
      - Attribution and suspicion: results/relevance.md
      - The checks of text: results/text-checks.md
      - Performance: performance.md
  - Reference:
      - Commands and flags: reference/commands.md
      - Functions and classes: reference/python.md
      - Glossary: reference/glossary.md
      - Methods:
          - Ranking and similarity: reference/ranking.md
          - Probes, properties and labels: reference/probing.md
          - Edits and their file: reference/edits.md
          - Sweeps and metrics: reference/erasure.md
          - Conditions, directions and checkpoints: reference/comparing.md
          - Patching: reference/patching.md
          - Sparse features: reference/features.md
          - Steering: reference/control.md
          - Attribution and suspicion: reference/relevance.md
      - Models:
          - Sites and words: reference/sites.md
          - Hugging Face's families: reference/hugging-face.md
          - fairseq's published models: reference/published-models.md
          - Other set-ups: reference/set-ups.md
          - The character-CNN LSTM: reference/charcnn.md
          - What we change in fairseq: reference/fairseq.md
      - Pages:
          - The explorer's edits and files: reference/explorer.md
          - The report's conclusions and files: reference/report.md
      - Files and jobs:
          - Text files and tables: reference/text-files.md
          - Checks of text: reference/text-checks.md
          - File formats: reference/formats.md
          - Overwriting: reference/overwriting.md
          - Processes, parts and threads: reference/jobs.md
          - Limits of size: reference/limits.md
  - Project:
      - Changelog: repository/CHANGELOG.md
      - Contributing: repository/CONTRIBUTING.md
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
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # the anchors that GitHub makes

hooks:
  - docs/site/reference.py
  - docs/site/repository.py
  - docs/site/notebooks.py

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
            show_signature_annotations: true
            signature_crossrefs: true
            line_length: 88
            members_order: source
            # How a result is saved and read is no part of the interface.
            filters: ["!^_", "!^(prepared|files|write|to_fields|from_bytes|stem)$"]
