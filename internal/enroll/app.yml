# The GitHub App manifest. Handoff never asks to write a repository's contents.
name: Handoff
description: Reruns the checks in an agent's handoff, and blocks the merge on a false claim or a forbidden action.
url: https://github.com/handoff-gate/handoff
public: false # only its owner can install it, and so run code on its server

default_permissions:
  checks: write # publish the gate and each rerun
  contents: read # fetch commits and read the policy
  pull_requests: write # read pull requests and keep one comment on each
  issues: read # GitHub sends comment events only with this
  metadata: read # learn who has write access
  members: read # learn who is in an approving team
  merge_queues: read # gate merge groups
  deployments: read # see a forbidden deploy

default_events:
  - pull_request # a new head, base or description
  - pull_request_review # an approval, for the policy's review_approves
  - issue_comment # handoffs and commands
  - check_run # Re-run and the buttons
  - check_suite # Re-run all
  - push # a changed policy or base branch
  - merge_group # a group that needs its own gate
  - deployment # the deploy action
  - release # the release action
