# canonset-sandbox-go:1. canonset builds it on first use, and again when an input changes.
ARG BASE=golang:1-bookworm
FROM ${BASE}
USER root

# The worker that supervises each run is written in Python. A run's PATH lacks Go's own folder.
RUN useradd --uid 10001 --user-group --create-home --shell /bin/sh sandbox \
 && apt-get update -qq \
 && apt-get install -qq --no-install-recommends python3 ca-certificates git patch procps \
 && rm -rf /var/lib/apt/lists/* \
 && ln -sf "$(go env GOROOT)/bin/go" "$(go env GOROOT)/bin/gofmt" /usr/local/bin \
 && install -d -o sandbox /opt/env

# Every test program needs these packages, so all tasks share this layer.
USER sandbox
RUN GOCACHE=/opt/env/go/cache go build testing/internal/testdeps
USER root

COPY canonset/guest /opt/canonset/_canonset
RUN ln -s /usr/bin/python3 /opt/canonset/python \
 && /usr/bin/python3 -m compileall -q /opt/canonset/_canonset
WORKDIR /testbed
USER sandbox
