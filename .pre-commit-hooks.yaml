- id: bootcheck-lint
  name: bootcheck lint
  description: Find mistakes in cloud-init user-data without booting it
  entry: bootcheck lint
  language: node
  # Templates need their variables, so they are linted through their scenarios.
  files: (?i)(^|/)([^/]*(cloud[-_]?(init|config)|user[-_]?data|custom[-_]?data)[^/]*\.(ya?ml|txt|cfg|sh|mime)|user-data|([^/]*\.)?scenario\.ya?ml)$
  exclude: ^\.github/
  require_serial: true
