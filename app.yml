# The GitHub App that the setup page registers. GitHub reads this once, at registration.
name: Lathe
description: Runs Claude Code or Codex on approved requests, in a sandbox, and pushes the result.
public: false

default_permissions:
  metadata: read # who has write access
  contents: write # fetch the code; push results and the archive
  pull_requests: write # comments and reactions on pull requests
  issues: write # GitHub delivers and stores pull request comments as issue comments
  checks: write # the approval check run and its buttons
  # No `workflows`: GitHub itself then refuses any change to CI from Lathe.

default_events:
  - check_run
  - check_suite
  - issue_comment
  - pull_request
