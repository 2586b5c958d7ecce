name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.part }}
    runs-on: ubuntu-24.04
    container:
      image: ${{ matrix.image }} # With none, the job runs on the machine itself.
      options: --privileged
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # The parts of .ci/run.
        part: [test, more, lint, slow, release, wine, servers, browser, electron]
        include:
          # It needs root with the right to mount, and an apt that is set to a mirror of Debian.
          - part: wine
            image: buildpack-deps:bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          # Its cache has one key for all the jobs, and each part compiles something else.
          cache: false
      # The tests fetch Node, Electron, the servers and the linters with it.
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep Go's caches and the fixtures
        uses: actions/cache@v4
        with:
          # A fixture whose pin has changed is fetched again, so an older cache is safe.
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
            ~/.cache/dsh-retry-five
            fixtures/*/node_modules
          key: ${{ matrix.part }}-${{ hashFiles('go.sum', 'devtools/lint/*.go', 'fixtures/*.go', 'fixtures/servers/*', 'fixtures/electron-app/*', 'fixtures/*/*lock*') }}
          restore-keys: ${{ matrix.part }}-
      - name: Let the tests have mounts and a network of their own
        if: matrix.part == 'more' || matrix.part == 'servers'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run ${{ matrix.part }}

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: go run ./devtools/release "$GITHUB_REF_NAME"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
          NOTES: |
            [Which file to take](${{ github.server_url }}/${{ github.repository }}/blob/${{ github.ref_name }}/README.md#install) ·
            [该下载哪个文件](${{ github.server_url }}/${{ github.repository }}/blob/${{ github.ref_name }}/README.zh-CN.md#安装)
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "$NOTES"
