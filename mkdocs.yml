site_name: herding
site_description: A Gymnasium shepherding environment on live LAMMPS
strict: true
use_directory_urls: false  # So that site/ also opens without a server.
exclude_docs: data/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial:
      - getting-started.md
      - make-it-yours.md
  - Guides:
      - training.md
      - recurrent-ppo.md
      - sheepdog.md
      - networks.md
      - benchmarking.md
      - suite.md
      - sweeps.md
      - paper.md
      - pictures.md
      - terrain.md
      - robots.md
      - gathering.md
      - real-sheep.md
      - starlings.md
      - planning.md
      - ecosystem.md
  - Reference:
      - environment.md
      - config.md
      - settings.md
      - api.md
      - model.md
      - flocks.md
      - formats.md
      - limits.md
      - performance.md
      - architecture.md
  - Results:
      - results.md
      - studies.md

theme:
  name: material
  font: false  # Else every page asks Google for its fonts.
  features: [navigation.sections, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.escapeall
  - toc: {permalink: true, toc_depth: 3}

hooks: [scripts/manual_hooks.py]
# The theme's own search needs a server, and splits names at their dots. So assets/ has another.
plugins: []
extra_css: [assets/manual.css]
extra_javascript: [assets/entries.js, assets/search.js]
