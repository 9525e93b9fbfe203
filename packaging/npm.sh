#!/bin/sh
# Turns a release's archives into npm packages: one for each platform, and one that depends on them all.
# An agent's cloud machine may reach npm and not GitHub's downloads.
#
#   npm.sh TAG ARCHIVES OUT
set -eu
version=${1#v} archives=$2 out=$3
scope=@handoff-gate
source=$(dirname "$0")/..

# package NAME FIELDS
package() {
	mkdir -p "$out/$1"
	cp "$source/LICENSE" "$out/$1"
	cat >"$out/$1/package.json" <<JSON
{
  "name": "$scope/$1",
  "version": "$version",
  "description": "Verify what coding agents say about their pull requests",
  "license": "Apache-2.0",
  "repository": "github:handoff-gate/handoff",
  $2
}
JSON
}

platforms=
for archive in "$archives/handoff_$version"_*.tar.gz; do
	target=${archive##*"handoff_$version"_}
	system=${target%%_*}
	case $target in
	*_amd64.tar.gz) cpu=x64 ;;
	*) cpu=arm64 ;;
	esac
	name=handoff-$system-$cpu
	package "$name" "\"os\": [\"$system\"], \"cpu\": [\"$cpu\"]"
	tar -xzf "$archive" -C "$out/$name" handoff
	platforms="${platforms:+$platforms, }\"$scope/$name\": \"$version\""
done

package handoff "\"bin\": {\"handoff\": \"handoff\"}, \"optionalDependencies\": {$platforms}"
cp "$source/packaging/npm-launcher.sh" "$out/handoff/handoff"
