# The five services and the opav command, from the installable package.
#   npm pack && docker build -f deploy/service.Dockerfile -t opav .

# Any Debian image with Node 26 and npm.
ARG BASE=node:26-bookworm-slim
FROM $BASE

# opav asks npm and pip which registries sandboxes may reach.
ARG PACKAGES="ca-certificates curl git openssh-client python3-pip tini"
# A base that has them all needs no network.
RUN dpkg --status $PACKAGES >/dev/null 2>&1 || { \
      apt-get update && apt-get install --yes --no-install-recommends $PACKAGES && \
      rm -rf /var/lib/apt/lists/*; }

ARG PACKAGE=opav-*.tgz
ADD $PACKAGE /opt/
RUN chmod +x /opt/package/dist/package/opav.js && ln -s /opt/package/dist/package/opav.js /usr/local/bin/opav && \
    install -d -o 1000 -g 1000 /var/lib/opav

# The option is the one that the ./opav launcher gives, to keep a busy service small.
ENV OPAV_HOME=/var/lib/opav NODE_OPTIONS=--max-semi-space-size=8
USER 1000:1000
# tini reaps what an interrupted git leaves behind.
ENTRYPOINT ["tini", "--", "opav"]
CMD ["--help"]
