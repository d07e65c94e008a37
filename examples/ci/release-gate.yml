# Copy this file to .github/workflows/. It expects requirements.txt to install enders-bench, and
# evals/study.yaml to name the agent. See docs/release-gate.md.
name: Release gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install --requirement requirements.txt
      - name: Play the study and compare it with the baseline
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >
          enders run evals/study.yaml --run-id candidate --baseline evals/baseline.backup
          --junit results/gate.xml --markdown results/gate.md
      - name: Publish the summary and back up the run
        if: ${{ !cancelled() }}
        run: |
          mkdir -p results
          if [ -f results/gate.md ]; then cat results/gate.md >> "$GITHUB_STEP_SUMMARY"; fi
          enders backup results/candidate.backup
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: release-gate
          path: results
