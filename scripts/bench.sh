#!/bin/sh
# Installs the peers under bin/ if they are missing, then runs the named benchmarks, or all.
set -eu
cd "$(dirname "$0")/.."
peers=$PWD/bin/peers
export PROBOT_DIR="$peers/probot"
[ -d "$PROBOT_DIR/node_modules/probot" ] || npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$PROBOT_DIR" probot@14.3.2
names=
for name; do
	grep -qi "^func Benchmark$name(" bench/*_test.go || {
		echo "There is no benchmark named $name." >&2
		exit 1
	}
	names=${names:+$names|}$name
done
exec go test ./bench -v -run '^$' -bench "(?i)^Benchmark(${names:-.*})\$" -benchtime 1x
