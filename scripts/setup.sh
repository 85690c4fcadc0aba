#!/bin/sh
# The part of set-up that cannot count on Node 26: take the lock, get that Node, and hand over to setup/main.ts.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
. scripts/places.sh
export SETUP_TOOLS="$tools"

stop() {
  echo "opav: $*" >&2
  exit 2
}

mkdir -p "$tools/bin" 2>/dev/null && [ -w "$tools" ] ||
  stop "opav needs setting up or building, and you cannot write to $tools. Run opav --version once as its owner."

# The lock goes with the descriptor, so a set-up that is killed leaves none behind.
exec 9>>"$tools/lock"
if command -v flock >/dev/null; then flock 9; else perl -e 'open(my $f, ">>&=", 9); flock($f, 2)'; fi

is_new_enough() {
  version=$("$1" --version 2>/dev/null) || return
  version=${version#v}
  [ "${version%%.*}" -ge 26 ]
}

link_node_on_path() {
  IFS=:
  for dir in $PATH; do
    case $dir in "$tools/bin" | [!/]*) continue ;; esac
    is_new_enough "$dir/node" && ln -sf "$dir/node" "$tools/bin/node" && break
  done
  unset IFS
}

get_node() { sh scripts/setup/conda.sh node nodejs=26; }

is_new_enough "$tools/bin/node" || link_node_on_path || true
if ! is_new_enough "$tools/bin/node"; then
  get_node || get_node ||
    stop "Node 26 is needed, and it could not be had from conda-forge (which takes micromamba, mamba or conda). Put it on PATH, for example with: nvm install 26"
  for program in npm npx node; do ln -sf "../node/bin/$program" "$tools/bin/$program"; done
fi

export PATH="$tools/bin:$PATH"
if ! has_snapshot; then
  # A built-in one starts sooner, and takes less memory than one that is read from a file.
  [ "$(node -p 'String(process.config.variables.node_use_node_snapshot)')" != true ] &&
    NODE_OPTIONS= node $snapshot_option --snapshot-blob "$snapshot.next" --build-snapshot /dev/null 2>/dev/null ||
    : >"$snapshot.next"
  touch -r "$tools/bin/node" "$snapshot.next"
  mv -f "$snapshot.next" "$snapshot"
fi
exec node "$setup" "$@"
