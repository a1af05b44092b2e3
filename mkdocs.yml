site_name: circumflex
site_description: "R caret's workflow in Python: same seed, same numbers."
use_directory_urls: false
strict: true

theme:
  name: material
  font: false
  palette:
    primary: blue grey
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections

hooks:
  - docs/hooks.py
exclude_docs: |
  *.py
  __pycache__/
not_in_nav: |
  api/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src, .]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 1
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            show_signature_annotations: true
            inherited_members: true
            filters:  # The members that only our own code uses.
              - "!^_"
              - "!^(display|titled|tuning|provenance|stored_provenance|figure1|trade_off|points)$"
              - "!^(redo|limits_for|call_for|describe_resampling|shares_its_work|with_limits)$"
              - "!^(predict_rows|predict_table|warn_of_extrapolation|reseeded|position_since)$"
              - "!^(call|data|model|plan|evaluation|outcome|search|published|pipeline|given.*)$"
              - "!^(of|with_stored|root|argument|stream_before_r_3_6|run|method_for)$"

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Coming from caret: coming-from-caret.md
  - How to:
      - Read your data: data.md
      - Tune a model: training.md
      - Grow random forests: forests.md
      - Grow and read a tree: trees.md
      - Use any other method: any-method.md
      - Preprocess predictors: preprocessing.md
      - Select features: selecting.md
      - Read and compare fits: evaluating.md
      - Put an interval on an AUC: inference.md
      - Get an honest estimate: honest-estimates.md
      - Save a model and predict: predicting.md
      - Check a result in R: rbridge.md
      - Port a caret study: porting.md
      - Run the Grassi study: grassi.md
      - Run the Pereira study: pereira.md
      - Work with scikit-learn: scikit-learn.md
      - Manage a long run: long-runs.md
  - Reference:
      - Glossary: glossary.md
      - Python: api/index.md
      - Command line: cli.md
      - Methods: reference/methods.md
      - Every caret method: reference/caret-methods.md
      - Resampling: reference/resampling.md
      - Metrics: reference/metrics.md
      - Formulas and steps: reference/preprocessing.md
      - Intervals and tests: reference/intervals.md
      - Study settings: reference/studies.md
      - What a check does: reference/check.md
      - What port reads: reference/port.md
      - Data files: reference/files.md
      - Refusals and limits: reference/limits.md
      - Stored formats: reference/formats.md
  - About:
      - Parity with R: parity.md
      - The parity matrix: parity-matrix.md
      - Speed: speed.md
      - Changelog: changelog.md
      - Development: development.md
