name: guard
on:
  pull_request:
    types: [opened, edited, reopened, synchronize]
permissions:
  contents: read
jobs:
  guard:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: .
    env:
      # The git URL of guard's source, and the commit to build. Pin the commit.
      GUARD_SOURCE: ${{ vars.GUARD_SOURCE }}
      GUARD_REV: ${{ vars.GUARD_REV }}
      GUARD_TEST_COMMAND: ${{ vars.GUARD_TEST_COMMAND }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/guard
          key: guard-${{ runner.os }}-${{ env.GUARD_SOURCE }}-${{ env.GUARD_REV }}
      - name: Install guard
        id: install
        # Outside the checkout, so that the change's Cargo settings have no say in the build.
        working-directory: ${{ runner.temp }}
        run: |
          : "${GUARD_SOURCE:?set the repository variable GUARD_SOURCE to the git URL of guard}"
          cargo install --locked --root "$RUNNER_TEMP/guard" --git "$GUARD_SOURCE" ${GUARD_REV:+--rev "$GUARD_REV"} guard-gate
          echo "$RUNNER_TEMP/guard/bin" >> "$GITHUB_PATH"
      # Install the project's dependencies here: the tests need them, and guard reads them.
      - name: Run the tests
        if: env.GUARD_TEST_COMMAND != ''
        run: guard run --root . -- bash -c "$GUARD_TEST_COMMAND"
      - name: Gate the change and the pull request's text
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          TITLE: ${{ github.event.pull_request.title }}
          BODY: ${{ github.event.pull_request.body }}
        run: printf '%s\n\n%s\n' "$TITLE" "$BODY" | guard gate --root . --policy-from "$BASE" --report - --format github
