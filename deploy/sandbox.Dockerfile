# The default image for sandboxes. Build on it to add a project's own toolchains.
#   docker build -f deploy/sandbox.Dockerfile -t opav-sandbox deploy

# Any Debian image with Node 26 and npm.
ARG BASE=node:26-bookworm-slim
FROM $BASE

ARG PACKAGES="ca-certificates curl git procps python3 python3-pip python3-venv ripgrep"
# Empty for an image without the browser.
ARG BROWSER="chromium fonts-liberation"
# A base that has them all needs no network.
RUN dpkg --status $PACKAGES $BROWSER >/dev/null 2>&1 || { \
      apt-get update && apt-get install --yes --no-install-recommends $PACKAGES $BROWSER && \
      rm -rf /var/lib/apt/lists/*; }

USER 1000:1000
