description: The standard profile, with package hosts and intents for Node.
extends: standard
allow: ["packages:node"]
intents:
  test: npm test
  build: npm run build
  format: npm run format
  lint: npm run lint
  bench: npm run bench
