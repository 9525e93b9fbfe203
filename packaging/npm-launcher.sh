#!/bin/sh
# Starts the program that npm has installed for this platform, without the cost of starting Node.
here=$(dirname "$(readlink -f "$0")")
for program in "$here"/node_modules/@handoff-gate/handoff-*/handoff "$here"/../handoff-*/handoff; do
	[ ! -x "$program" ] || exec "$program" "$@"
done
echo "handoff: npm installed no program for this platform. It needs Linux or macOS, and optional dependencies." >&2
exit 2
