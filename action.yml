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
    description: >-
      Where guard comes from: the URL or path of its wheel, npm package, release archive or binary; pip:REQUIREMENT or
      npm:SPEC; or a git URL. By default this action's own checkout is built.
    default: ""
  sha256:
    description: The SHA-256 of a `source` that is downloaded
    default: ""
  rev:
    description: The commit to build, where `source` is a git URL
    default: ""
  root:
    description: The project's folder
    default: .
  policy-from:
    description: The revision whose config and baseline count
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  strict:
    description: Fail on warnings too
    default: "false"
runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      if: inputs.source == '' || inputs.rev != ''
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        REV: ${{ inputs.rev }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        key=$({ echo "$SOURCE $REV"; find Cargo.* build.rs config skills src -type f -exec cksum {} + | sort; } | git hash-object --stdin)
        echo "key=$key" >> "$GITHUB_OUTPUT"
    - uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      id: cache
      if: steps.build.outputs.key != ''
      with:
        path: ${{ runner.temp }}/guard
        key: guard-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.key }}
    - name: Install guard
      id: install
      shell: bash
      env:
        GUARD_SOURCE: ${{ inputs.source || github.action_path }}
        GUARD_SHA256: ${{ inputs.sha256 }}
        GUARD_REV: ${{ inputs.rev }}
        IS_CACHED: ${{ steps.cache.outputs.cache-hit }}
      run: |
        if [ "$IS_CACHED" = true ]; then
          echo "$RUNNER_TEMP/guard/bin" >> "$GITHUB_PATH"
        else
          bash "$GITHUB_ACTION_PATH/config/install-in-ci.sh"
        fi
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
