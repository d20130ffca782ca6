#!/bin/sh
# This is the environment's `go`. It keeps Go offline, and gives it a private build cache whose
# entries start as links to those of the environment, which is read-only.
export GOMODCACHE="${GOMODCACHE:-@MODULES@}" GOPROXY="${GOPROXY:-off}" GOTOOLCHAIN=local
if [ -z "$GOCACHE" ]; then
  export GOCACHE="$HOME/.cache/go-build"
  if [ ! -d "$GOCACHE" ]; then
    mkdir -p "$GOCACHE" "$HOME/.config/go/telemetry"
    echo off >"$HOME/.config/go/telemetry/mode"
    # Without a recent date here, Go would remove the links to entries that are a few days old.
    date +%s >"$GOCACHE/trim.txt"
    cp -Rs @CACHE@/?? "$GOCACHE"
  fi
fi
exec "@GO@" "$@"
