# Pages can drop a second deployment of one commit, and a run deploys under the commit that it started on. So the site
# has a run of its own, which starts after Publish has pushed the results.
name: Site
on:
  workflow_run:
    workflows: [Publish]
    types: [completed]
  workflow_dispatch:
  # No push marks the time at which a problem opens or closes, and the site must then show what it held back.
  schedule:
    - cron: "17 0 * * *"
permissions: {}

jobs:
  site:
    if: >-
      github.ref == format('refs/heads/{0}', github.event.repository.default_branch) &&
      (github.event_name == 'workflow_dispatch' || github.event_name == 'schedule' ||
      (github.event.workflow_run.head_repository.id == github.event.repository.id &&
      github.event.workflow_run.head_branch == github.event.repository.default_branch))
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency: site
    permissions: {contents: read, id-token: write, pages: write}
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/judge
        with:
          token: ${{ secrets.JUDGE_INSTALL_TOKEN }}
      - run: judge site --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
