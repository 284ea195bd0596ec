description: The standard profile, with intents for Python.
extends: standard
intents:
  test: python3 -m pytest
  build: python3 -m build
  format: ruff format .
  lint: ruff check .
