#!/bin/bash
# run.sh COMMAND...
# Runs a command with a Docker engine, a cluster and the test images, which it finds by DOCKER_HOST, KUBECONFIG and
# TEST_{SERVICE,SANDBOX,BARE,NATS}_IMAGE. Where DOCKER_HOST or KUBECONFIG is set already, that one is used. Your own
# cluster also needs TEST_REGISTRY, to which the images are pushed. `scripts/setup.sh --tests --root` gets the programs.
set -euo pipefail
rigs=$(dirname "$(realpath "$0")")
tools=$(realpath "$rigs/../../.tools")
export PATH=$tools/kubelet/bin:$PATH:$tools/bin:$tools/dockerd/usr/bin:/usr/sbin
[ -z "${KUBECONFIG:-}" ] || : "${TEST_REGISTRY:?must name a registry from which your cluster can pull}"

images=()
for name in SERVICE SANDBOX BARE NATS; do
  images+=("${TEST_REGISTRY:-localhost}/opav-${name,,}:test-$$")
  export "TEST_${name}_IMAGE=${images[-1]}"
done

# The sweeper acts when this script lets go of the pipe, and so also after a SIGKILL, which no trap sees.
state=$(mktemp -d /tmp/opav-rigs.XXXXXX)
exec {alive}> >(exec setsid bash -c 'cat; "$0/cluster.sh" down "$1/cluster" & "$0/docker.sh" down "$1/docker"; wait
  rm -rf --one-file-system "$1"' "$rigs" "$state")
sweeper=$!
trap 'exec {alive}>&-; wait $sweeper' EXIT

set_up() {
  local booting
  if [ -z "$own_cluster" ]; then "$rigs/cluster.sh" up "$state/cluster" & booting=$!; fi
  trap wait EXIT
  [ -n "$own_engine" ] || "$rigs/docker.sh" up "$state/docker"
  "$rigs/images.sh"
  if [ -n "$own_cluster" ]; then
    for image in "${images[@]}"; do docker push --quiet "$image"; done
  else
    wait "$booting"
    docker save "${images[@]}" | "$rigs/cluster.sh" import "$state/cluster"
  fi
}

own_engine=${DOCKER_HOST:-} own_cluster=${KUBECONFIG:-}
export DOCKER_HOST=${own_engine:-unix://$state/docker/docker.sock} KUBECONFIG=${own_cluster:-$state/cluster/kubeconfig}
(set_up) {alive}>&-
echo "rigs: ready after $SECONDS s" >&2
[ -n "$own_cluster" ] || set -- "$rigs/cluster.sh" enter "$state/cluster" "$@"
"$@" {alive}>&-
