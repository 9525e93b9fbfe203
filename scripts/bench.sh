#!/bin/sh
# Installs the peers under bin/ if they are missing, then runs the named benchmarks, or all.
set -eu
cd "$(dirname "$0")/.."
peers=$PWD/bin/peers
PATH=$peers/act/bin:$PATH

have() { command -v "$1" >/dev/null 2>&1; }

if ! have act; then
	have micromamba || {
		echo "The benchmarks need nektos/act on PATH, or micromamba to install it from conda-forge." >&2
		exit 1
	}
	micromamba create -y -q -p "$peers/act" -c conda-forge act
fi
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
