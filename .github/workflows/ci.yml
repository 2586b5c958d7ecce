name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The tests build the first release from its commit.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      # The tests fetch Node and the linters with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

      - name: Build the release
        if: github.ref_type == 'tag'
        run: go run ./devtools/release "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        if: github.ref_type == 'tag'
        with:
          name: dist
          path: dist/
          if-no-files-found: error
