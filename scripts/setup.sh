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

# An empty one means that this Node cannot make any.
make_snapshot() {
  NODE_OPTIONS= node $2 --snapshot-blob "$1.next" --build-snapshot /dev/null 2>/dev/null || : >"$1.next"
  touch -r "$tools/bin/node" "$1.next"
  mv -f "$1.next" "$1"
}

if ! has_snapshot; then
  make_snapshot "$snapshot" "$snapshot_option"
  echo "$runner_options" >"$runner_snapshot.options"
  make_snapshot "$runner_snapshot" "$runner_options"
fi
exec node "$setup" "$@"
