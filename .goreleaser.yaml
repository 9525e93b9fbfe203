version: 2
project_name: handoff
dist: bin/dist

before:
  hooks:
    - packaging/completions.sh bin/completions

builds:
  - main: ./cmd/handoff
    # `make deb` rewrites this line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env:
      - CGO_ENABLED=0
      # Go stamps the version from the tag. A snapshot keeps its paths, and so shares the cache of `make build`.
      - GOFLAGS=-buildvcs=true{{ if not .IsSnapshot }} -trimpath{{ end }}
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  # scripts/install.sh and packaging/npm.sh go by this name.
  - name_template: "handoff_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - README.md
      - app.yml
      - {src: bin/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: Handoff maintainers
    homepage: https://github.com/handoff-gate/handoff
    license: Apache-2.0
    section: devel
    description: |-
      GitHub App that verifies the handoffs of coding agents
      It reruns the checks that an agent claims in a sandbox, and blocks the merge
      on a false claim or a forbidden action.
    dependencies: ["bubblewrap (>= 0.6.1)", git, ca-certificates, adduser]
    contents:
      - {src: packaging/handoff.service, dst: /usr/lib/systemd/system/handoff.service, file_info: {mode: 0644}}
      - {src: packaging/handoff.env, dst: /etc/handoff/handoff.env, type: config, file_info: {mode: 0600}}
      - {src: packaging/apparmor-profile, dst: /usr/share/handoff/apparmor-profile, file_info: {mode: 0644}}
      - {src: bin/completions/handoff.bash, dst: /usr/share/bash-completion/completions/handoff, file_info: {mode: 0644}}
      - {src: bin/completions/handoff.zsh, dst: /usr/share/zsh/vendor-completions/_handoff, file_info: {mode: 0644}}
      - {src: bin/completions/handoff.fish, dst: /usr/share/fish/vendor_completions.d/handoff.fish, file_info: {mode: 0644}}
      - {src: LICENSE, dst: /usr/share/doc/handoff/copyright, file_info: {mode: 0644}}
    scripts:
      postinstall: packaging/postinst
      preremove: packaging/prerm
      postremove: packaging/postrm

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: scripts/install.sh

release:
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "handoff-gate" }}'
    name: handoff
  prerelease: auto
  extra_files:
    - glob: scripts/install.sh
