#!/usr/bin/env bash
# Installs guard in a GitHub job, from GUARD_SOURCE. The generated workflow and action.yml both run this.
set -euo pipefail
source=${GUARD_SOURCE:?set GUARD_SOURCE to a wheel, npm package, binary or git URL of guard}
home=$RUNNER_TEMP/guard
work=$(mktemp -d)
# A path is from the checkout, and the work is done outside it, so that the change's settings have no say.
if [ -e "${GITHUB_WORKSPACE:-}/$source" ]; then source=$GITHUB_WORKSPACE/$source; fi
cd "$work"
case $source in
  pip:*) python3 -m pip download --quiet --no-deps --only-binary :all: "${source#pip:}" ;;
  npm:*) npm pack --silent "${source#npm:}" ;;
  *)
    if [ -f "$source" ]; then
      cp "$source" .
    elif [[ $source =~ \.(whl|tgz|tar\.gz|exe)$ || (-n ${GUARD_SHA256:-} && -z ${GUARD_REV:-} && $source != *.git) ]]; then
      : "${GUARD_SHA256:?set GUARD_SHA256, so that the download is pinned}"
      curl --fail --silent --show-error --location --remote-name "$source"
    elif [ -z "${GUARD_REV:-}" ] || [ ! -d "$home/bin" ]; then
      if [ -f "$source/Cargo.toml" ] && [ -z "${GUARD_REV:-}" ]; then
        from=(--path "$source")
      else
        from=(--git "$source" ${GUARD_REV:+--rev "$GUARD_REV"} guard-gate)
      fi
      rustup toolchain install 1.95.0 --profile minimal --no-self-update
      cargo +1.95.0 install --locked --root "$home" "${from[@]}"
    fi
    ;;
esac
for file in *; do
  [ -f "$file" ] || continue
  if [ -n "${GUARD_SHA256:-}" ]; then
    digest=$(python3 -c 'import hashlib, sys; print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())' < "$file")
    [ "$digest" = "$GUARD_SHA256" ] || { echo "$file has the SHA-256 $digest, and not GUARD_SHA256" >&2; exit 1; }
  fi
  case $file in
    *.whl) python3 -m zipfile --extract "$file" unpacked ;;
    *.tgz | *.tar.gz) mkdir unpacked && tar -xzf "$file" -C unpacked ;;
    *.exe) mkdir unpacked && mv "$file" unpacked/guard.exe ;;
    *) mkdir unpacked && mv "$file" unpacked/guard ;;
  esac
  mkdir -p "$home/bin"
  install -m 755 "$(find unpacked -type f \( -name guard -o -name guard.exe \))" "$home/bin"
done
"$home/bin/guard" --version
echo "$home/bin" >> "$GITHUB_PATH"
