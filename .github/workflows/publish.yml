# Each run publishes every merged pull request that has no results, so one that is dropped from the queue loses nothing.
name: Publish
on:
  push:
  workflow_dispatch:
permissions: {}
concurrency:
  group: publish-${{ github.ref }}

jobs:
  judge:
    if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ${{ vars.JUDGE_RUNNER || 'ubuntu-24.04' }}
    permissions: {actions: read, contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
        with: {torch: "true"}
      # Status 1 is a rejected entry, which its comment reports.
      - run: judge pr --publish --save "$RUNNER_TEMP/report.json" || [ $? = 1 ]
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: merged
          path: ${{ runner.temp }}/report.json
          overwrite: true

  record:
    needs: judge
    if: ${{ !cancelled() && needs.judge.result != 'skipped' }}
    runs-on: ubuntu-24.04
    permissions: {contents: write, pull-requests: write}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: ./.github/actions/judge
      - uses: actions/download-artifact@v5
        with:
          name: merged
          path: ${{ runner.temp }}
      - run: judge pr --publish --post "$RUNNER_TEMP/report.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}

  site:
    needs: record
    if: ${{ !cancelled() && needs.record.result != 'skipped' }}
    runs-on: ubuntu-24.04
    permissions: {contents: read, id-token: write, pages: write}
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      # The branch and not the pushed commit, for the results that were just added.
      - uses: actions/checkout@v5
        with:
          ref: refs/heads/${{ github.event.repository.default_branch }}
      - uses: ./.github/actions/judge
      - run: judge site --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
