name: wheelworks
description: Build, repair and test manylinux wheels in sandboxes
branding: {icon: package, color: blue}

inputs:
  args:
    description: What follows `wheelworks build`. Quotes work as in a shell, and nothing is expanded
    default: .
  working-directory:
    description: The folder in which it runs
    default: .
  cache:
    description: With `false`, nothing is taken from GitHub's cache or saved to it
    default: "true"
  cache-key:
    description: Tells apart the caches of a matrix's jobs
    default: ""
  cache-limit:
    description: The size to which the cache is trimmed. GitHub keeps 10 GB for a whole repository
    default: 4G

runs:
  using: composite
  steps:
    - name: Identify wheelworks
      id: program
      shell: bash
      env:
        JOB: ${{ github.workflow }} ${{ github.job }} ${{ inputs.cache-key }}
      run: '"$GITHUB_ACTION_PATH/action/install" --keys'

    - name: Restore the program
      if: inputs.cache == 'true'
      id: restored-program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/wheelworks/package
        key: ${{ steps.program.outputs.key }}

    - name: Install wheelworks
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/action/install"'

    - name: Save the program
      if: inputs.cache == 'true' && steps.restored-program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/wheelworks/package
        key: ${{ steps.program.outputs.key }}

    - name: Make a sandbox work
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/sandbox"'

    - name: Restore the cache and the history
      if: inputs.cache == 'true'
      id: restored
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/wheelworks/kept
        key: ${{ steps.program.outputs.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.program.outputs.job }}-

    - name: Build
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WHEELWORKS_ARGS: ${{ inputs.args }}
        WHEELWORKS_CACHE: ${{ runner.temp }}/wheelworks/kept/cache
        WHEELWORKS_STATE: ${{ runner.temp }}/wheelworks/kept/state
        WHEELWORKS_CACHE_LIMIT: ${{ inputs.cache-limit }}
      # With `exec`, a cancellation reaches wheelworks. The job's own Python may be any.
      run: exec /usr/bin/python3 -I "$GITHUB_ACTION_PATH/action/build.py"

    # After a failure too, or the history would hold only good runs.
    - name: Save the cache and the history
      if: always() && steps.restored.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/wheelworks/kept
        key: ${{ steps.program.outputs.job }}-${{ github.run_id }}-${{ github.run_attempt }}
