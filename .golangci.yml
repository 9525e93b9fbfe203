version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, rowserrcheck, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      # Words of other languages, in the reader's vocabulary.
      ignore-rules: [verifikation, comando]
formatters:
  enable: [gofmt]
