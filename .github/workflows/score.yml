# This event runs the workflow of the base branch. Never check out the pull request here: the judge reads it as data.
name: Score
on:
  pull_request_target:
    types: [opened, synchronize, reopened]
permissions: {}
concurrency:
  group: score-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  emulate:
    if: github.base_ref == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions: {actions: read, contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with: {torch: "true"}
      - run: judge pr --device cpu --save "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: emulated
          path: ${{ runner.temp }}/report.json
          overwrite: true

  post-emulated:
    needs: emulate
    if: ${{ !cancelled() && needs.emulate.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {checks: write, contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
      - uses: actions/download-artifact@v5
        with:
          name: emulated
          path: ${{ runner.temp }}
      - run: judge pr --post "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}

  gpu:
    if: vars.JUDGE_RUNNER != '' && github.base_ref == github.event.repository.default_branch
    runs-on: ${{ vars.JUDGE_RUNNER }}
    # GitHub asks no approval for this event. Give the environment required reviewers to have one.
    environment: gpu
    timeout-minutes: 60
    permissions: {actions: read, contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with: {torch: "true"}
      - run: judge pr --save "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v4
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
    timeout-minutes: 30
    permissions: {checks: write, contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
      - uses: actions/download-artifact@v5
        with:
          name: gpu
          path: ${{ runner.temp }}
      - run: judge pr --post "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
