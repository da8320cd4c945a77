# These events run the workflow of the default branch. Never check out the pull request here, and never download what
# Receive wrote: the judge finds the pull request through GitHub's API, and reads it as data.
name: Score
on:
  workflow_run:
    workflows: [Receive]
    types: [requested]
  # The comment /judge is for a push that starts no run, as with a merge conflict.
  issue_comment:
    types: [created]
permissions: {}
# A push cancels the run for its branch. A comment cancels only the same person's earlier /judge.
concurrency:
  group: >-
    score
    ${{ github.event.workflow_run.event }}
    ${{ github.event.workflow_run.head_repository.id }}
    ${{ github.event.workflow_run.head_branch }}
    ${{ github.event.issue.number }}
    ${{ github.event.comment.user.id }}
    ${{ startsWith(github.event.comment.body, '/judge') }}
  cancel-in-progress: true

jobs:
  emulate:
    if: >-
      github.event.workflow_run.event == 'pull_request' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/judge') &&
      (github.event.comment.user.id == github.event.issue.user.id ||
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association)))
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions: {actions: read, contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with:
          torch: "true"
          token: ${{ secrets.JUDGE_INSTALL_TOKEN }}
      - run: judge pr --device cpu --save "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: emulated
          path: ${{ runner.temp }}/report.json
          overwrite: true

  post-emulated:
    needs: emulate
    if: ${{ !cancelled() && needs.emulate.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions: {checks: write, contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with:
          token: ${{ secrets.JUDGE_INSTALL_TOKEN }}
      - uses: actions/download-artifact@v8
        with:
          name: emulated
          path: ${{ runner.temp }}
      - run: judge pr --post "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}

  gpu:
    if: >-
      vars.JUDGE_RUNNER != '' && (
      github.event.workflow_run.event == 'pull_request' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/judge') &&
      (github.event.comment.user.id == github.event.issue.user.id ||
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association)))
      )
    runs-on: ${{ vars.JUDGE_RUNNER }}
    # GitHub asks no approval for these events. Give the environment required reviewers to have one.
    environment: gpu
    timeout-minutes: 120
    permissions: {actions: read, contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with:
          torch: "true"
          token: ${{ secrets.JUDGE_INSTALL_TOKEN }}
      - run: judge pr --save "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gpu
          path: ${{ runner.temp }}/report.json
          overwrite: true

  post-gpu:
    # After the other, so that there is one comment.
    needs: [gpu, post-emulated]
    if: ${{ !cancelled() && needs.gpu.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions: {checks: write, contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with:
          token: ${{ secrets.JUDGE_INSTALL_TOKEN }}
      - uses: actions/download-artifact@v8
        with:
          name: gpu
          path: ${{ runner.temp }}
      - run: judge pr --post "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
