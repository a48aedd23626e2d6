#!/usr/bin/env bash
# Checks guard for other systems, as far as an x86-64 Debian machine can. Needs root or sudo, and micromamba.
#
#   macos    clippy, with zig as the C compiler; nothing is linked or run
#   musl     tests/cli/platforms.rs on a static binary; then that binary in a root folder with no C library
#   windows  clippy; then tests/cli/platforms.rs under Wine, with a git that is built for Windows here
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${PLATFORM_TOOLS:-$PWD/target/platforms}
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
mkdir -p "$tools"

need() {
  command -v "$1" >/dev/null || $as_root apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
}

# conda-forge has no standard library for MinGW or musl, so Cargo builds it from rust-src.
cargo_for() {
  [ -x "$tools/rust/bin/cargo" ] || micromamba create --yes --quiet --prefix "$tools/rust" --channel conda-forge \
    rust=1.96 rust-src rust-std-aarch64-apple-darwin
  PATH=$tools/rust/bin:$PATH CARGO_TARGET_DIR=$tools/target CARGO_INCREMENTAL=0 RUSTC_BOOTSTRAP=1 \
    cargo "$2" --locked --target "$1" "${@:3}"
}

# Prints the path of a C compiler for a target, in zig's spelling.
zig_cc() {
  [ -d "$tools/python" ] || { python3 -m venv "$tools/python" && "$tools/python/bin/pip" install --quiet ziglang; }
  cat > "$tools/cc-$1" <<END
#!/usr/bin/env bash
for word in "\$@"; do [[ \$word == -march=* ]] || words+=("\$word"); done
exec "$tools/python/bin/python" -m ziglang cc -fno-sanitize=undefined "\${words[@]}" -target $1
END
  chmod +x "$tools/cc-$1" && echo "$tools/cc-$1"
}

macos() {
  # zig lacks Apple's CommonCrypto, which mimalloc asks for from macOS 10.15 on.
  CFLAGS_aarch64_apple_darwin=-DMAC_OS_X_VERSION_MIN_REQUIRED=101400 \
    CC_aarch64_apple_darwin=$(zig_cc aarch64-macos) CRATE_CC_NO_DEFAULTS=1 AR_aarch64_apple_darwin=ar \
    cargo_for aarch64-apple-darwin clippy --all-targets -- --deny warnings
}

musl() {
  local target=x86_64-unknown-linux-musl compiler root=$tools/empty-root
  compiler=$(zig_cc x86_64-linux-musl)
  CC_x86_64_unknown_linux_musl=$compiler CRATE_CC_NO_DEFAULTS=1 AR_x86_64_unknown_linux_musl=ar CFLAGS=-fPIC \
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=$compiler \
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS=-Clink-self-contained=no \
    cargo_for $target test -Zbuild-std --test cli -- platforms
  mkdir -p "$root/shop" && cp "$tools/target/$target/debug/guard" "$root"
  printf 'import os\nos.getcwdd()\n' > "$root/shop/cart.py"
  { $as_root chroot "$root" /guard --root /shop verify /shop || true; } | grep 'has no member `getcwdd`'
}

# No registry has Git for Windows, but git's own source builds for it.
build_git() {
  mkdir -p "$tools/git/lists/partial" && cd "$tools/git"
  if ! compgen -G 'git_*.orig.tar.xz' >/dev/null; then
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' | sort -u > sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/lists")
    "${apt[@]}" update && "${apt[@]}" source --download-only git
  fi
  tar -xf git_*.orig.tar.xz --strip-components 1
  # Windows ignores the case of a header's name.
  for header in NTSecAPI.h Psapi.h tlHelp32.h; do echo "#include <${header,,}>" > "compat/$header"; done
  make --silent -j"$(nproc)" git.exe uname_S=MINGW uname_R=2 uname_M=x86_64 MSYSTEM=MINGW64 CFLAGS='-O0 -w' \
    CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC='x86_64-w64-mingw32-windres -O coff' \
    NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 USE_LIBPCRE= USE_NED_ALLOCATOR= LDFLAGS=-static
  mkdir -p bin && cp git.exe bin
}

# Rust's standard library takes its random bytes from a library that Wine 8 lacks.
build_random_library() {
  x86_64-w64-mingw32-gcc -shared -o "$tools/git/bin/bcryptprimitives.dll" -x c - <<END
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
END
}

windows() {
  need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64 libz-mingw-w64-dev
  need wine wine wine64
  [ -f "$tools/git/bin/git.exe" ] || (build_git)
  build_random_library
  cargo_for x86_64-pc-windows-gnu clippy -Zbuild-std --all-targets -- --deny warnings
  WINEPREFIX=$tools/wine WINEDEBUG=-all WINEPATH=Z:$tools/git/bin CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
    cargo_for x86_64-pc-windows-gnu test -Zbuild-std --test cli -- platforms
}

[ $# -gt 0 ] || set -- macos musl windows
for platform in "$@"; do
  case $platform in
    macos | musl | windows) "$platform" ;;
    *) echo "usage: $0 [macos] [musl] [windows]" >&2 && exit 2 ;;
  esac
done
