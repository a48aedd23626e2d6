- id: guard
  name: guard
  description: Gate the staged change. pre-commit builds guard once, which takes some minutes.
  entry: guard gate --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: guard-system
  name: guard
  description: Gate the staged change with the guard that is on PATH.
  entry: guard gate --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
