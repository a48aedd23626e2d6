name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && cargo +1.95 build --release --locked
      - name: Package
        run: |
          binary=guard
          if [ "$RUNNER_OS" = Windows ]; then binary=guard.exe; fi
          "target/release/$binary" gate --all
          python packaging/build.py "target/release/$binary"
          mkdir -p archive/completions
          cp "target/release/$binary" README.md LICENSE-* archive/
          "target/release/$binary" completions --man > archive/guard.1
          for shell in bash zsh fish powershell; do
            "target/release/$binary" completions "$shell" > "archive/completions/guard.$shell"
          done
          tar -czf "dist/guard-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C archive .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: cd dist && sha256sum -- * > ../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
