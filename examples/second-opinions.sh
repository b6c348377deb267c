#!/bin/sh
# For an agent to run: puts one question to other agents at once, and prints their answers as JSON.
# Usage: second-opinions.sh QUESTION ENGINE...
set -eu
question=$1
shift
ids=
for engine; do
  # Nobody watches these jobs, so whatever they ask for is rejected.
  ids="$ids $(acp-runtime run --detach --engine "$engine" --approve none --label role=reviewer -- "$question")"
done
trap 'acp-runtime stop $ids >&2' EXIT
acp-runtime wait $ids --timeout 10m --json
