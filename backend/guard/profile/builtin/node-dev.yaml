description: The standard profile, with intents for Node.
extends: standard
intents:
  test: npm test
  build: npm run build
  format: npm run format
  lint: npm run lint
  bench: npm run bench
