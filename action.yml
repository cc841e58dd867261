name: GPU Operator review
description: Says what a pull request does to each install of NVIDIA's GPU Operator, and fails if it is not safe.

inputs:
  base:
    description: The revision to compare with. The default is the one that the pull request or push builds on.
    default: ""
  paths:
    description: Review only the installs that have a file at or below these paths, one on each line.
    default: ""
  comment:
    description: Whether to keep the review in a comment on the pull request, as well as in the job's summary.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  status:
    description: The exit status of `gpuop review`.
    value: ${{ steps.review.outputs.status }}
  report:
    description: The path of the review in Markdown.
    value: ${{ steps.review.outputs.report }}

# Inputs and event data reach the scripts only as environment variables.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install gpuop
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # Without -I, a venv.py or pip.py in the pull request would be run.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gpuop"
        "$RUNNER_TEMP/gpuop/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - id: review
      name: Review
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        PATHS: ${{ inputs.paths }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        report=$(mktemp "$RUNNER_TEMP/gpuop-review-XXXXXX")
        review() {
          # pull_request_target checks out the base by default, in which nothing has changed.
          if [[ -n $PULL_HEAD ]] && ! git merge-base --is-ancestor "$PULL_HEAD" HEAD 2>/dev/null; then
            echo "The checkout lacks the pull request's last commit. Check that out, with fetch-depth: 0." >&2
            return 2
          fi
          if [[ -z $BASE && -n $PULL_HEAD ]]; then
            if [[ $(git rev-parse --quiet --verify HEAD^2) == "$PULL_HEAD" ]]; then
              BASE=HEAD^1
            else
              BASE=$(git merge-base "$EVENT_BASE" HEAD) || BASE=$EVENT_BASE
            fi
          fi
          paths=()
          while IFS= read -r path; do
            if [[ -n $path ]]; then paths+=("$path"); fi
          done <<<"$PATHS"
          "$RUNNER_TEMP/gpuop/bin/gpuop" review "--base=${BASE:-$EVENT_BASE}" -- "${paths[@]}"
        }
        status=0
        review >"$report" 2>"$report.log" || status=$?
        if [[ ! -s $report ]]; then
          status=2
          printf '## GPU review could not run\n\n' >"$report"
          head -c 20000 "$report.log" | tr -d '\r' | sed 's/^/    /' >>"$report"
        fi
        cat "$report" >>"$GITHUB_STEP_SUMMARY"
        printf 'status=%s\nreport=%s\n' "$status" "$report" >>"$GITHUB_OUTPUT"

    - id: comment
      name: Comment
      # A fork's token cannot write, so its review stays in the summary.
      if: inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        PATHS: ${{ inputs.paths }}
        REPORT: ${{ steps.review.outputs.report }}
      run: |
        comment() {
          marker="<!-- gpuop review $(git hash-object --stdin <<<"$PATHS") -->"
          { echo "$marker"; echo; cat "$REPORT"; } >"$REPORT.comment"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours=".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours") || return
          if [[ -n $ids ]]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$REPORT.comment"
          elif [[ $(head -n 1 "$REPORT") != "## GPU review: no install is changed" ]]; then
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$REPORT.comment"
          fi
        }
        comment || echo "::warning::The review is only in the job's summary. A comment needs pull-requests: write."

    - id: verdict
      name: Verdict
      shell: bash
      env:
        STATUS: ${{ steps.review.outputs.status }}
        REPORT: ${{ steps.review.outputs.report }}
      run: |
        head -n 1 "$REPORT"
        echo "The whole review is in the job's summary."
        exit "$STATUS"
