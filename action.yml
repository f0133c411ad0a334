name: kube-retrace
description: Say why a Kubernetes cluster was slow or did not come up, and fail the job if its start-up regressed

inputs:
  logs:
    description: The file, folder or archive that holds one cluster's logs
    required: true
  baseline:
    description: The run to compare with, as logs or as the output of `kube-retrace show --format json`
  max-regression:
    description: Fail if the start-up took this many percent longer than the baseline's
  max-time:
    description: Fail if the start-up took longer than this, such as 90s
  gate:
    description: The time to limit, such as api, nodes or dns
  rules:
    description: A file of rules to add to the built-in ones
  timezone:
    description: The zone of times that name none
  artifact:
    description: The name under which the HTML report is uploaded. If empty, it is not uploaded
    default: kube-retrace-report
  binary:
    description: A kube-retrace to run, in place of the release that has this Action's version

outputs:
  status:
    description: 0 passed, 1 the logs cannot be read or cannot tell, 2 a wrong input, 3 the gate failed
    value: ${{ steps.run.outputs.status }}
  report:
    description: The path of the HTML report. It is empty if none was written
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    # Values reach the script only through the environment, so no shell parses them.
    - id: run
      shell: bash
      env:
        INPUT_LOGS: ${{ inputs.logs }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_MAX_REGRESSION: ${{ inputs.max-regression }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_TIMEZONE: ${{ inputs.timezone }}
        INPUT_BINARY: ${{ inputs.binary }}
        # The runner's own GITHUB_ACTION_REPOSITORY is empty in a composite action's script.
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/action.sh"
    - if: always() && steps.run.outputs.report != '' && inputs.artifact != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.run.outputs.report }}
        if-no-files-found: error
