site_name: syntaxre
site_description: Transformers that read dependency trees
theme: readthedocs
nav:
  - Getting started: index.md
  - Tutorial: tutorial.md
  - Your own data: [formats.md, training.md, annotating.md, extraction.md, facts.md, roles.md, prediction.md, deployment.md, studies.md]
  - Trees: [parsing.md, trees.md]
  - Models: [models.md, scaling.md]
  - Extending:
      - Overview: extending.md
      - extending/layers.md
      - extending/encoders.md
      - extending/trees.md
      - extending/markings.md
      - extending/pair-features.md
      - extending/auxiliaries.md
      - extending/tasks.md
  - Evidence: [results.md, performance.md, corpora.md, limits.md]
  - Reference: [api.md, contributing.md]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
            members_order: source
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
