name: Install the judge
description: Puts the pinned judge on PATH.
inputs:
  torch:
    description: Whether it will judge. Posting and the site need no torch.
    default: "false"
  token:
    description: Reads the judge's repository, if that is private and is not this one.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        # A git URL and a commit. Change the commit to upgrade the judge.
        JUDGE: "git+${{ github.server_url }}/${{ github.repository }}@${{ github.sha }}"
        TORCH: ${{ inputs.torch }}
        TOKEN: ${{ inputs.token || github.token }}
      run: |
        if [[ $JUDGE != git+*@* ]]; then
          echo "::error::Set JUDGE in .github/actions/judge/action.yml to git+URL@COMMIT of the judge."
          exit 1
        fi
        # Git sends the token only to this GitHub server. The empty helper keeps the runner's own from storing it.
        export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="credential.$GITHUB_SERVER_URL.helper" GIT_CONFIG_VALUE_0=""
        export GIT_CONFIG_KEY_1="$GIT_CONFIG_KEY_0"
        export GIT_CONFIG_VALUE_1='!f() { echo username=x-access-token; echo "password=$TOKEN"; }; f'
        python3 -m venv --system-site-packages "$RUNNER_TEMP/judge"
        export PATH="$RUNNER_TEMP/judge/bin:$PATH"
        echo "$RUNNER_TEMP/judge/bin" >> "$GITHUB_PATH"
        if [[ $TORCH == true ]]; then
          pip install --quiet "$JUDGE"
        else
          pip install --quiet --no-deps "$JUDGE"
          pip install --quiet "click>=8.1" "rich>=13" "pyyaml>=6" "jinja2>=3.1" "markdown-it-py>=3" "msgspec>=0.19" \
            pandas pygments regex
        fi
