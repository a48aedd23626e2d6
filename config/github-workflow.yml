name: guard
on:
  pull_request:
    types: [opened, edited, reopened, synchronize]
  merge_group:
permissions:
  contents: read
jobs:
  guard:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: .
    env:
      # One of, quickest first:
      #   the URL of guard's wheel, npm package, release archive or binary, with its GUARD_SHA256
      #   pip:REQUIREMENT or npm:SPEC, from a registry of yours, with an exact version
      #   a git URL, with the commit to build in GUARD_REV; that takes minutes once, and is then cached
      GUARD_SOURCE: ${{ vars.GUARD_SOURCE }}
      GUARD_SHA256: ${{ vars.GUARD_SHA256 }}
      GUARD_REV: ${{ vars.GUARD_REV }}
      GUARD_TEST_COMMAND: ${{ vars.GUARD_TEST_COMMAND }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        if: env.GUARD_REV != ''
        with:
          path: ${{ runner.temp }}/guard
          key: guard-${{ runner.os }}-${{ runner.arch }}-${{ env.GUARD_SOURCE }}-${{ env.GUARD_REV }}
      - name: Install guard
        id: install
        run: |
          INSTALLER
      # Install the project's dependencies here: the tests need them, and guard reads them.
      - name: Run the tests
        if: env.GUARD_TEST_COMMAND != ''
        run: guard run --root . -- bash -c "$GUARD_TEST_COMMAND"
      - name: Gate the change and the pull request's text
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          TITLE: ${{ github.event.pull_request.title }}
          BODY: ${{ github.event.pull_request.body }}
        run: printf '%s\n\n%s\n' "$TITLE" "$BODY" | guard gate --root . --policy-from "$BASE" --report - --format github
