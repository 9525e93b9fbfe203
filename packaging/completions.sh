#!/bin/sh
# Writes the shells' completion scripts into the folder given.
set -eu
mkdir -p "$1"
CGO_ENABLED=0 go build -o "$1/handoff" ./cmd/handoff
for shell in bash zsh fish; do
	"$1/handoff" completion "$shell" >"$1/handoff.$shell"
done
rm "$1/handoff"
