version: "2"

run:
  tests: true
  build-tags: [cluster, vm, wine]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      locale: UK
      ignore-rules:
        - signaled # a run's reason in the API, and a method of syscall.WaitStatus
        - signins # the route /v1/signins
        - unauthorized # an error code, as HTTP spells it
        - color # in NO_COLOR
        - initialize # MCP's method
        - initialized # MCP's notification
        - standardize # a function of hujson
        - artifact # Maven's word
        - artifacts # what promote copies
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
  exclusions:
    rules:
      # Tables of input have stray spaces on purpose.
      - linters: [gocritic]
        path: _test\.go$
        text: "^mapKey: suspicious whitespace"
      - linters: [errcheck]
        text: "^Error return value of `(.*\\.Close(Now)?|.*\\.Remove(All)?|fmt\\.Fprint(f|ln)?)` is not checked"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/draftbox-dev/draftbox

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
