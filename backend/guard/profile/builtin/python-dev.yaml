description: The standard profile, with package hosts and intents for Python.
extends: standard
allow: ["packages:python"]
intents:
  test: python3 -m pytest
  build: python3 -m build
  format: ruff format .
  lint: ruff check .
