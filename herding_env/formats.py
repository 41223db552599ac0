"""The version that every stored format carries. `tests/fixtures/` keeps a sample of each."""

FORMAT_VERSION = 3
