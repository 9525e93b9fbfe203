name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - name: Publish the archives, the .deb files, install.sh and checksums.txt
        uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          if [ -z "$NPM_TOKEN" ]; then
            echo "::notice::The secret NPM_TOKEN is not set, so nothing was published to npm."
            exit 0
          fi
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          packaging/npm.sh "$GITHUB_REF_NAME" bin/dist bin/npm
          case $GITHUB_REF_NAME in
          *-*) channel=next ;;
          *) channel=latest ;;
          esac
          for package in bin/npm/handoff-* bin/npm/handoff; do
            npm publish --access public --tag "$channel" "./$package"
          done
