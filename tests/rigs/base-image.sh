#!/bin/bash
# base-image.sh PACKAGE...
# Prints the path of a root file system that stands in for the `node` image where no registry can be reached: Debian
# with these packages, and the Node and npm on PATH. It is made once, and kept under .tools.
set -euo pipefail
node=$(realpath "$(command -v node)")
npm=$(realpath "$(dirname "$(realpath "$(command -v npm)")")/..")
key=$( (cat "$0"; node --version; echo "$@") | sha256sum | cut -c1-12)
tar=$(realpath "$(dirname "$0")/../../.tools")/images/base-$key.tar

if [ ! -f "$tar" ]; then
  root=$tar.d
  rm -rf "$root"; mkdir -p "$root"
  trap 'rm -rf --one-file-system "$root"' EXIT
  . /etc/os-release
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v suite="$VERSION_CODENAME" '$1 == suite && !found++ {print $2}')
  # In a mount namespace of its own, so that no mount outlives an interrupted run.
  unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="$*" --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' "$VERSION_CODENAME" "$root" \
    "deb $mirror $VERSION_CODENAME main" >&2
  install -D "$node" "$root/usr/local/bin/node"
  for library in $(ldd "$node" | grep -oP '=> \K/(?!lib|usr/lib)\S+'); do cp -L "$library" "$root/usr/local/lib/"; done
  ldconfig -r "$root"
  mkdir -p "$root/usr/local/lib/node_modules"
  cp -r "$npm" "$root/usr/local/lib/node_modules/npm"
  for name in npm npx; do ln -s "../lib/node_modules/npm/bin/$name-cli.js" "$root/usr/local/bin/$name"; done
  chroot "$root" useradd --uid 1000 --create-home node
  tar -C "$root" -cf "$tar.part" .
  mv "$tar.part" "$tar"
fi
echo "$tar"
