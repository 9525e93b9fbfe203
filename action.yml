name: Handoff
description: Rerun what a coding agent says about its pull request, and fail on a false claim or a forbidden change.
branding:
  icon: check-circle
  color: green

inputs:
  token:
    description: A token that can read the contents, the pull requests and the checks. No check gets it.
    default: ${{ github.token }}
  path:
    description: The checkout's folder, relative to the workspace.
    default: .
  install:
    description: With "true", Handoff installs the dependencies itself, for a job that has no setup steps.
    default: "false"
  ci-timeout:
    description: How long to wait for another job, if a claim or a check depends on it.
    default: 30m
  probe:
    description: With "true", Handoff also finds out whether the tests prove the change.
    default: "false"
  binary:
    description: The path of a handoff program to use, in place of a download or a build.
    default: ""

outputs:
  verdict:
    description: Either "pass" or "blocked", whatever the policy's mode.
    value: ${{ steps.handoff.outputs.verdict }}
  json:
    description: The path of a file that holds the verdict, as "handoff verify --json" prints it.
    value: ${{ steps.handoff.outputs.json }}

runs:
  using: composite
  steps:
    - id: handoff
      shell: bash
      # With exec, no process that holds the token in its environment outlives the start.
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        HANDOFF_ACTION_TOKEN: ${{ inputs.token }}
        HANDOFF_ACTION_FOLDER: ${{ inputs.path }}
        HANDOFF_ACTION_INSTALL: ${{ inputs.install }}
        HANDOFF_ACTION_CI_TIMEOUT: ${{ inputs.ci-timeout }}
        HANDOFF_ACTION_PROBE: ${{ inputs.probe }}
        HANDOFF_ACTION_BINARY: ${{ inputs.binary }}
        HANDOFF_ACTION_REPOSITORY: ${{ github.action_repository }}
        HANDOFF_ACTION_REF: ${{ github.action_ref }}
