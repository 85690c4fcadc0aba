#!/bin/bash
# Builds the images that the TEST_*_IMAGE variables name, from the Dockerfiles under deploy/, on DOCKER_HOST.
# They stand on TEST_BASE_IMAGE if that is set. Otherwise the base is made here, and they lack the browser.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
export DOCKER_BUILDKIT=0
build() { docker build --quiet "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2; return 1; }; }

options=(--build-arg "BASE=${TEST_BASE_IMAGE:-localhost/opav-base}")
browser=()
if [ -z "${TEST_BASE_IMAGE:-}" ]; then
  packages=$(grep -ohP '^ARG PACKAGES="\K[^"]+' deploy/*.Dockerfile | tr ' ' '\n' | sort -u)
  base=$(tests/rigs/base-image.sh $packages || tests/rigs/base-image.sh $packages)
  made=localhost/opav-base:$(basename "$base" .tar)
  docker inspect "$made" >/dev/null 2>&1 || docker import "$base" "$made" >/dev/null
  docker tag "$made" localhost/opav-base
  browser=(--build-arg BROWSER=)
fi

build "${options[@]}" "${browser[@]}" --tag "$TEST_SANDBOX_IMAGE" - <deploy/sandbox.Dockerfile
build --tag "$TEST_BARE_IMAGE" - <<E
FROM $TEST_SANDBOX_IMAGE
USER root
RUN rm -rf /usr/local/bin/* /usr/local/lib/*
E
# Laid out as `npm pack` does it. That command would rewrite dist/package under the test of the package.
mkdir -p "$work/context" "$work/package/dist/package"
cp dist/current/*.js dist/current/package.json "$work/package/dist/package"
bundled=$(jq -r '.packages | to_entries[] | select(.value.inBundle) | .key' package-lock.json)
cp -r --parents $bundled "$work/package"
tar -C "$work" -cf "$work/context/opav-0.tgz" package
cp deploy/service.Dockerfile "$work/context/Dockerfile"
build "${options[@]}" --tag "$TEST_SERVICE_IMAGE" "$work/context"
tests/rigs/tiny-image.sh "$work/nats.tar" "$TEST_NATS_IMAGE" "$(realpath .tools/bin/nats-server-current)"
docker load --quiet --input "$work/nats.tar" >/dev/null
