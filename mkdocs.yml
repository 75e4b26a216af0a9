site_name: Shoal
site_dir: build/site
use_directory_urls: false  # so that the site opens from a folder, with no server
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
exclude_docs: |
  reference/generate.py
  reference/tables.yaml
  __pycache__/
theme:
  name: material
  font: false  # Fonts would be fetched from the network.
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
nav:
  - index.md
  - tutorial.md
  - For analysts:
      - analyst/cluster.md
      - analyst/report.md
      - analyst/counts.md
      - analyst/review.md
      - analyst/codebook.md
      - analyst/monthly.md
      - analyst/sending.md
  - For engineers:
      - engineer/project.md
      - engineer/schedule.md
      - engineer/sharing.md
      - engineer/sources.md
      - engineer/storage.md
      - engineer/erasure.md
      - engineer/python.md
      - engineer/language-model.md
      - engineer/gpu.md
      - engineer/dask.md
  - For researchers:
      - researcher/compare.md
      - researcher/papers.md
      - results.md
      - architecture.md
  - Methods:
      - methods/blend.md
      - methods/papers.md
      - methods/findings.md
      - methods/statistics.md
      - methods/coding.md
      - methods/stable-ids.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/settings.md
      - reference/tables.md
      - reference/files.md
      - reference/encoders.md
      - reference/edits.md
      - reference/codebooks.md
      - reference/pack.md
      - reference/outputs.md
      - reference/corpora.md
