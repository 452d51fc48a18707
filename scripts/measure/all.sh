#!/usr/bin/env bash
# Measures the figures of docs/explanation/performance.md, and keeps each script's output in FOLDER.
# Run it with nothing else running. It exits with 1 if any figure misses its script's target.
#
#   scripts/measure/all.sh FOLDER [NAME ...]
#
# A NAME is a script of this folder, or a campaign of examples/campaigns/ with `.yaml` after it.
set -u
here=$(dirname -- "$(readlink -f -- "$0")")
root=$here/../..
folder=${1:?Name a folder for the output.}
shift
[ $# -gt 0 ] || set -- targets harness explain epochs windows many_cores nexmark programs power mpi \
  workers steps disturbance answers own tune campaign reports \
  spbench.yaml power.yaml windflow.yaml streambox.yaml history intervals accuracy
mkdir -p "$folder"

code=0
for name; do
  began=$SECONDS
  case $name in
    *.yaml) "$root/spbench" campaign "$root/examples/campaigns/$name" -short -results "$folder/runs" ;;
    *) "$root/.venv/bin/python" "$here/$name.py" ;;
  esac >"$folder/$name.txt" 2>"$folder/$name.err" || code=1
  echo "$name took $((SECONDS - began)) s"
done
exit $code
