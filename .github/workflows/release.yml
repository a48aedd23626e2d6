name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linked statically, so that one binary runs with any glibc and with musl.
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {os: macos-15, target: aarch64-apple-darwin}
          - {os: macos-15-intel, target: x86_64-apple-darwin}
          - {os: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      TARGET: ${{ matrix.target }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Test
        if: runner.os != 'Windows'
        run: cargo test --locked --target "$TARGET"
      # The other tests drive a POSIX shell.
      - name: Test on Windows
        if: runner.os == 'Windows'
        run: cargo test --locked --target "$TARGET" --test cli -- platforms markdown_cases
      - run: cargo build --profile dist --locked --target "$TARGET"
      - name: Package
        run: |
          binary=target/$TARGET/dist/guard
          if [ "$RUNNER_OS" = Windows ]; then binary=$binary.exe; fi
          "$binary" gate --all
          python packaging/build.py "$binary"
          mkdir -p archive/completions
          cp "$binary" README.md LICENSE-* archive/
          "$binary" completions --man > archive/guard.1
          for shell in bash zsh fish powershell; do
            "$binary" completions "$shell" > "archive/completions/guard.$shell"
          done
          tar -czf "dist/guard-${GITHUB_REF_NAME//\//-}-$TARGET.tar.gz" -C archive .
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist/

  publish:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - run: cd dist && sha256sum -- * > ../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
