version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    rules:
      # linalg.Device describes them once.
      - {linters: [revive], text: "exported method [CG]PU\\."}
  settings:
    errcheck:
      # Printing goes to buffers or the terminal, and these files are only read.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (*os.File).Close, (io/fs.File).Close]
    gocritic:
      disabled-checks: [ifElseChain]
    misspell:
      ignore-rules: [cooccurence] # as STRING spells it
    depguard:
      rules:
        artifacts:
          files: ["${base-path}/artifacts/**"]
          deny:
            - {pkg: github.com/pollux/pollux/workflow, desc: the store knows no workflows}
            - {pkg: github.com/pollux/pollux/stages, desc: the store knows no stages}
            - {pkg: github.com/pollux/pollux/cmd, desc: imports point away from cmd}
        workflow:
          files: ["${base-path}/workflow/**"]
          deny:
            - {pkg: github.com/pollux/pollux/stages, desc: the runner knows no biology}
            - {pkg: github.com/pollux/pollux/cmd, desc: imports point away from cmd}
        stages:
          files: ["${base-path}/stages/**"]
          deny:
            - {pkg: github.com/pollux/pollux/cmd, desc: imports point away from cmd}
        science:
          files: ["${base-path}/stages/internal/**"]
          deny:
            - {pkg: github.com/pollux/pollux/workflow, desc: the science knows no workflows}
            - {pkg: github.com/pollux/pollux/artifacts, desc: the science knows no caches}
        yaml:
          files: ["!${base-path}/workflow/internal/syntax/**"]
          deny:
            - {pkg: gopkg.in/yaml.v3, desc: YAML is read in one place}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
