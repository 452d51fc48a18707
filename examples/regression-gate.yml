# A GitHub Actions workflow: copy it to .github/workflows/. It runs a pull request and its base in
# alternation on one runner, so that the runner's drift cannot pass for a difference.
name: Regression gate
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: candidate
      - run: candidate/spbench install -app bzip2 -ppi tbb -yes

      # Exit code 3 is a regression, and 4 is too little evidence. On a runner so noisy that more
      # runs do not help, raise -threshold, or add -allow-inconclusive.
      - name: Compare
        shell: bash # with pipefail, so that tee keeps the exit code
        run: >-
          candidate/spbench compare -paired ./base ./candidate
          -bench bzip2_tbb_farm -nthreads 2 -items 100 -in-memory -repeat 12
          -results runs -markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() }}
        run: candidate/spbench report -results runs
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: runs
          path: runs
