# A GitHub Actions workflow for a repository that holds spbench-own/. Copy it to .github/workflows/,
# and set the three values under `env`. It builds a change and its base, and runs them in
# alternation on one runner, so that the runner's drift cannot pass for a difference.
#
# It runs the code that it judges. Give it no secrets, and never use pull_request_target.
name: Regression gate
on:
  pull_request:
  push:
    branches: [main] # A pull request can use only its own cache and that of its base.
permissions:
  contents: read

env:
  # Name a tag or a commit, since spbench is installed again only when this value changes.
  SPBENCH_SOURCE: git+https://example.com/spbench.git@COMMIT
  BENCHMARK: logs_sequential
  FLAGS: -batch-size 1000 -duration 1 -repeat 12

defaults:
  run:
    shell: bash # This has pipefail, so that tee keeps the exit code.

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-python@v5
        id: python
        with:
          python-version: "3.12"

      # The installation is cached with the builds, which a newly installed header would make stale.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/spbench
          key: ${{ env.SPBENCH_SOURCE }}-${{ steps.python.outputs.python-version }}-${{ github.sha }}
          restore-keys: ${{ env.SPBENCH_SOURCE }}-${{ steps.python.outputs.python-version }}-
      - name: Install spbench
        run: |
          if [ ! -x ~/spbench/venv/bin/spbench ]; then
            python -m venv ~/spbench/venv
            ~/spbench/venv/bin/pip install "$SPBENCH_SOURCE"
          fi
          echo ~/spbench/venv/bin >> "$GITHUB_PATH"
          echo "SPBENCH_CACHE=$HOME/spbench/cache" >> "$GITHUB_ENV"
      - name: Install libraries
        run: spbench install -bench "$BENCHMARK" -yes

      # For a pull request, HEAD is its merge into the base, and HEAD^ is the base. Exit code 3 is a
      # regression, and 4 is too little evidence. On a runner so noisy that more runs do not help,
      # add -threshold or -allow-inconclusive to FLAGS.
      - name: Compare
        run: >-
          spbench compare -paired git:HEAD^ git:HEAD -bench "$BENCHMARK" $FLAGS
          -results "$RUNNER_TEMP/runs" -markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
        with:
          path: ~/spbench
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Report
        if: ${{ !cancelled() }}
        run: if [ -d "$RUNNER_TEMP/runs" ]; then spbench report -results "$RUNNER_TEMP/runs"; fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: runs
          path: ${{ runner.temp }}/runs
