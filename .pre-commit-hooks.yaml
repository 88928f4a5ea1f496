- id: ctxsieve
  name: ctxsieve
  description: Stops a commit that holds a secret, a private file or text from one.
  entry: ctxsieve scan --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
