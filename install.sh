#!/bin/sh
# Installs, upgrades or removes oma on macOS and Linux. docs/install.md says more.
# Everything is in functions, called on the last line, so that a download that is cut short does nothing.
set -eu

PACKAGE=oma-supervisor
OLDEST_NODE=20.19

usage() {
  cat <<EOF
Usage: sh install.sh [--uninstall]

  OMA_SOURCE  a tarball, its URL, a git URL (URL#ref) or a checkout; default: the checkout that holds this script
  OMA_SHA256  the checksum that the tarball must have
  OMA_PREFIX  oma goes to \$OMA_PREFIX/bin/oma; default: ~/.local
EOF
}

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "install.sh: $*"
  exit 1
}

need() { command -v "$1" >/dev/null 2>&1 || fail "$1 is needed $2, and is not on PATH"; }

absolute() {
  case $1 in
    /*) printf '%s' "$1" ;;
    *) printf '%s' "$PWD/$1" ;;
  esac
}

check_node() {
  need node "(version $OLDEST_NODE or later)"
  version=$(node --version) || fail "node does not run"
  major=${version#v}
  minor=${major#*.}
  [ $((${major%%.*} * 1000 + ${minor%%.*})) -ge $((${OLDEST_NODE%.*} * 1000 + ${OLDEST_NODE#*.})) ] ||
    fail "oma needs Node $OLDEST_NODE or later, and this is $version"
}

is_oma_package() {
  node -e 'process.exit(require(process.argv[1]).name === process.argv[2] ? 0 : 1)' \
    "$(absolute "$1")/package.json" "$PACKAGE" 2>/dev/null
}

# The release that the command points to. Fails for anything that this script did not put there.
current_release() {
  target=$(readlink "$launcher") || return 1
  case $target in
    */lib/"$PACKAGE"/release-*/bin/oma.js) basename "${target%/bin/oma.js}" ;;
    *) return 1 ;;
  esac
}

is_taken() { { [ -e "$launcher" ] || [ -L "$launcher" ]; } && ! current_release >/dev/null; }

choose_source() {
  source=${OMA_SOURCE:-}
  [ -z "$source" ] || return 0
  # When piped in, this script has no folder of its own.
  if [ -f "$0" ] && is_oma_package "$(dirname "$0")"; then source=$(dirname "$0"); else source=.; fi
  is_oma_package "$source" || fail "set OMA_SOURCE to a tarball of oma, its URL, or a git URL"
}

# Each of these leaves the package in $work/oma.tgz.
fetch() {
  case $source in
    git+* | git://* | ssh://* | git@*:* | *.git | *.git/ | *.git#*) pack_repository ;;
    http://* | https://* | file://*) download ;;
    *)
      if [ -d "$source" ]; then
        pack_checkout "$(absolute "$source")"
      elif [ -f "$source" ]; then
        cp -- "$source" "$work/oma.tgz"
      else
        fail "OMA_SOURCE is not a file, a folder, a URL or a git URL: $source"
      fi
      ;;
  esac
}

download() {
  if command -v curl >/dev/null 2>&1; then
    curl --fail --silent --show-error --location --proto-redir =https --output "$work/oma.tgz" "$source"
  else
    need wget "(or curl) to download"
    wget -q -O "$work/oma.tgz" "$source"
  fi || fail "cannot download $source"
}

refuse_checksum() { [ -z "${OMA_SHA256:-}" ] || fail "OMA_SHA256 can only be checked for a tarball, not for $source"; }

pack_repository() {
  refuse_checksum
  need git "to install from a git URL"
  url=${source#git+}
  git clone --quiet -- "${url%%#*}" "$work/clone" || fail "cannot clone $source"
  case $url in
    *"#"*) git -C "$work/clone" checkout --quiet "${url#*#}" -- || fail "no such branch, tag or commit: $source" ;;
  esac
  pack_checkout "$work/clone"
}

pack_checkout() {
  refuse_checksum
  is_oma_package "$1" || fail "$source is not a checkout of oma"
  need npm "to build oma"
  say "Building oma from $source"
  mkdir "$work/packed"
  (cd "$1" && node scripts/setup.mjs prepare && npm pack --silent --ignore-scripts --pack-destination "$work/packed") \
    >/dev/null || fail "the build failed"
  mv "$work"/packed/*.tgz "$work/oma.tgz"
}

verify_checksum() {
  [ -n "${OMA_SHA256:-}" ] || return 0
  actual=$(node -p 'crypto.createHash("sha256").update(fs.readFileSync(process.argv[1])).digest("hex")' "$work/oma.tgz")
  [ "$actual" = "$(printf '%s' "$OMA_SHA256" | tr A-F a-f)" ] ||
    fail "the checksum of $source is $actual, not $OMA_SHA256"
}

# The package has no dependencies and no install script, so unpacking it is all there is to do.
unpack() {
  tar -xzof "$work/oma.tgz" -C "$work" || fail "$source is not a tarball"
  is_oma_package "$work/package" || fail "$source is not a package of oma"
  chmod +x "$work/package/bin/oma.js"
  # On macOS, tar hands a download's quarantine on to its files, and Gatekeeper would then block the binaries.
  if command -v xattr >/dev/null 2>&1; then
    find "$work/package" -type f -exec xattr -d com.apple.quarantine {} + 2>/dev/null || true
  fi
}

# Usage: expect_exit CODE SECONDS SCRIPT. Apart from any session or project that this script is run in.
expect_exit() {
  status=0
  (
    unset OMA_EXECUTION_DEADLINE OMA_EXECUTION_ID OMA_EXECUTION_STATE OMA_SESSION_ID
    XDG_STATE_HOME=$work/state node "$work/package/bin/oma.js" \
      run --project-root "$work" --timeout-seconds "$2" --grace-seconds 1 -- node -e "$3"
  ) >"$work/proof.log" 2>&1 || status=$?
  [ "$status" = "$1" ] && return 0
  cat "$work/proof.log" >&2
  fail "the new oma does not work here: a trial run ended with $status, not $1"
}

prove() {
  expect_exit 7 60 'process.exit(7)'
  expect_exit 124 0.5 'setTimeout(() => {}, 20000)'
}

# One rename makes the change. The release before stays until the next upgrade, for sessions that still run on it.
activate() {
  previous=$(current_release) || previous=
  release=release-${work##*.}
  mkdir -p "$prefix/bin" || fail "cannot write to $prefix/bin"
  ln -s "$releases/$release/bin/oma.js" "$new_launcher" || fail "cannot write to $prefix/bin"
  mv "$work/package" "$releases/$release"
  mv -f "$new_launcher" "$launcher"
  for old in "$releases"/release-*; do
    case ${old##*/} in "$release" | "$previous") ;; *) rm -rf "$old" ;; esac
  done
}

advise_on_path() {
  found=$(command -v oma) || found=
  case $found in
    "$launcher") ;;
    "") say "Add it to PATH in your shell's profile: export PATH=\"$prefix/bin:\$PATH\"" ;;
    *) say "\"oma\" still means $found. Put $prefix/bin first in PATH to change that." ;;
  esac
}

tidy() {
  rm -rf "$work" "$new_launcher"
  rmdir "$releases" 2>/dev/null || true
}

install_oma() {
  check_node
  ! is_taken || fail "$launcher belongs to something else. Remove it, or choose another OMA_PREFIX."
  choose_source
  # Beside the releases, so that the last step is a rename; and /tmp may forbid running programs.
  mkdir -p "$releases" || fail "cannot write to $prefix. Choose another OMA_PREFIX."
  work=$(mktemp -d "$releases/work.XXXXXX") || fail "cannot write to $prefix. Choose another OMA_PREFIX."
  new_launcher=$prefix/bin/.oma.${work##*.}
  trap tidy EXIT
  trap 'exit 1' HUP INT TERM
  fetch
  verify_checksum
  unpack
  prove
  activate
  say "Installed oma $("$launcher" --version) as $launcher"
  advise_on_path
}

uninstall_oma() {
  if is_taken; then
    say "Leaving $launcher, which belongs to something else"
  else
    rm -f "$launcher"
  fi
  if [ -d "$releases" ]; then
    rm -rf "$releases"/release-* "$releases"/work.*
    rmdir "$releases" 2>/dev/null || true
    say "Removed oma from $prefix. Sessions, logs and worktrees are kept."
  else
    say "oma is not installed in $prefix"
  fi
}

main() {
  unset CDPATH
  prefix=$(absolute "${OMA_PREFIX:-${HOME:?set HOME or OMA_PREFIX}/.local}")
  prefix=${prefix%/}
  launcher=$prefix/bin/oma
  releases=$prefix/lib/$PACKAGE
  case "$*" in
    "") install_oma ;;
    --uninstall) uninstall_oma ;;
    -h | --help) usage ;;
    *) fail "unknown argument: $*. Try --help." ;;
  esac
}

# Nothing that it starts may read the rest of a piped script.
{ main "$@" </dev/null; }
