name: guard
description: Gate a change, and hold the pull request's text against the tests that really ran
inputs:
  test-command:
    description: The shell command that runs the tests. Without it, a claim about tests is "unknown".
    default: ""
  prove:
    description: >-
      "true" also runs the tests without the change, and says in the summary whether they need it.
      "required" fails the job unless they do.
    default: "false"
  source:
    description: The git URL of guard's source. By default this action's own checkout is built.
    default: ""
  rev:
    description: The commit of `source` to build
    default: ""
  root:
    description: The project's folder
    default: .
  policy-from:
    description: The revision whose config and baseline count
    default: ${{ github.event.pull_request.base.sha }}
  strict:
    description: Fail on warnings too
    default: "false"
runs:
  using: composite
  steps:
    - name: Install guard
      id: install
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        SOURCE: ${{ inputs.source }}
        REV: ${{ inputs.rev }}
      run: |
        if [ -n "$SOURCE" ]; then
          cargo install --locked --root "$RUNNER_TEMP/guard" --git "$SOURCE" ${REV:+--rev "$REV"} guard-gate
        else
          cargo install --locked --root "$RUNNER_TEMP/guard" --path "$GITHUB_ACTION_PATH"
        fi
        echo "$RUNNER_TEMP/guard/bin" >> "$GITHUB_PATH"
    - name: Run the tests
      if: inputs.test-command != ''
      shell: bash
      working-directory: ${{ inputs.root }}
      env:
        TEST_COMMAND: ${{ inputs.test-command }}
      run: guard run --root . -- bash -c "$TEST_COMMAND"
    - name: Prove that the tests need the change
      if: inputs.test-command != '' && inputs.prove != 'false'
      shell: bash
      working-directory: ${{ inputs.root }}
      env:
        TEST_COMMAND: ${{ inputs.test-command }}
        PROVE: ${{ inputs.prove }}
      run: guard prove --root . -- bash -c "$TEST_COMMAND" || [ "$PROVE" != required ]
    - name: Gate the change and the pull request's text
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.root }}
      env:
        POLICY: ${{ inputs.policy-from }}
        STRICT: ${{ inputs.strict == 'true' && '--strict' || '' }}
        TITLE: ${{ github.event.pull_request.title }}
        BODY: ${{ github.event.pull_request.body }}
      run: |
        printf '%s\n\n%s\n' "$TITLE" "$BODY" |
          guard gate --root . ${POLICY:+--policy-from "$POLICY"} ${STRICT:+"$STRICT"} --report - --format github
