#!/bin/sh
# Runs the pinned golangci-lint, and installs it under bin/ if it is missing.
set -eu
cd "$(dirname "$0")/.."
version=2.15.0

for lint in golangci-lint "$(go env GOPATH | cut -d: -f1)/bin/golangci-lint" bin/golangci-lint; do
	if "$lint" version 2>/dev/null | grep -Eq "version v?$version "; then
		exec "$lint" run --allow-parallel-runners ./...
	fi
done
GOBIN="$PWD/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
exec bin/golangci-lint run --allow-parallel-runners ./...
