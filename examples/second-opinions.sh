#!/bin/sh
# For an agent to run: puts one question to other agents at once, and prints their answers as JSON.
# Usage: second-opinions.sh QUESTION ENGINE...
set -eu
question=$1
shift
ids=
trap '[ -z "$ids" ] || acp-runtime stop $ids >&2' EXIT
for engine; do
  # Nobody watches these jobs, so they are denied every permission.
  ids="$ids $(acp-runtime run --detach --engine "$engine" --approve none --label role=reviewer -- "$question")"
done
acp-runtime wait $ids --timeout 10m --json
