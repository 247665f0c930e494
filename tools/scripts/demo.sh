#!/usr/bin/env bash
# demo.sh PROGRAM FOLDER: learns a known density from its own samples with every method, then
# learns a system from a simulated run and filters another run with it.
set -euo pipefail
credent=$1
folder=$2
examples=$(dirname "$0")/../examples
truth=$examples/roundabout.json
system=$examples/double-well.yaml

# score_line <label> <model> <seconds>
score_line() {
  local nll
  nll=$("$credent" score "$2" "$folder/test.csv" --json | jq .mean_nll)
  LC_ALL=C printf '%-12s %10d %13.3f %8s\n' "$1" "$(jq '.weights | length' "$2")" "$nll" "$3"
}

# quietly <command>... keeps the report, and shows notes and errors only if the command fails.
quietly() {
  local messages
  messages=$("$@" 2>&1 >"$folder/report") || { echo "$messages" >&2 && return 1; }
}

# filter_line <label> <system> <method> <output>
filter_line() {
  local rmse nll coverage
  quietly "$credent" filter "$2" "$folder/run.csv" --method "$3" -o "$4" --json
  read -r rmse nll coverage < <(jq -r '[.rmse, .nll, 100 * .coverage] | @tsv' "$folder/report")
  LC_ALL=C printf '%-10s %-9s %7.3f %7.3f %14.0f%%\n' "$1" "$3" "$rmse" "$nll" "$coverage"
}

mkdir -p "$folder"
"$credent" sample "$truth" -n 4000 --seed 1 -o "$folder/train.csv" >/dev/null
"$credent" sample "$truth" -n 20000 --seed 2 -o "$folder/test.csv" >/dev/null

echo "Where do the cars in a roundabout drive? Each method learns the density from 4,000 simulated"
echo "positions and is scored on 20,000 others, in nats per row. Lower is better."
echo
printf '%-12s %10s %13s %8s\n' method components "held-out NLL" seconds
score_line "true model" "$truth" ""
for method in auto em lcd kde; do
  seconds=$("$credent" fit "$folder/train.csv" --method "$method" -o "$folder/$method.json" --json |
    jq '.seconds * 100 | round / 100')
  score_line "$method" "$folder/$method.json" "$seconds"
done

"$credent" plot "$folder/auto.json" "$folder/train.csv" -o "$folder/density.svg" >/dev/null

"$credent" simulate "$system" -n 2000 --seed 1 -o "$folder/lesson.csv" >/dev/null
"$credent" simulate "$system" -n 300 --seed 2 -o "$folder/run.csv" >/dev/null
awk -F, 'NR == 1 {print "before,after"} NR > 2 {print before "," $2} {before = $2}' \
  "$folder/lesson.csv" >"$folder/moves.csv"
quietly "$credent" fit "$folder/moves.csv" --given before -o "$folder/motion.json"
quietly "$credent" fit "$folder/lesson.csv" --given x --columns y -o "$folder/meter.json"
cat >"$folder/learned.yaml" <<'END'
states: [x]
prior: {mean: 1, deviation: 0.3}
transition: {model: motion.json, inputs: {before: x}}
sensors: {meter: {model: meter.json}}
END

echo
echo "Which of two wells is a ball in? Its motion and its sensor are learned from 2,000 simulated"
echo "steps, and each filter follows 300 others, with those models or with the true equations."
echo
printf '%-10s %-9s %7s %7s %15s\n' system filter RMSE NLL "in 90% region"
filter_line learned "$folder/learned.yaml" mixture "$folder/track.csv"
for method in mixture particle ukf ekf; do filter_line equations "$system" "$method" /dev/null; done
"$credent" plot "$folder/track.csv" --title "A ball in two wells, followed with learned models" \
  -o "$folder/track.svg" >/dev/null

echo
echo "The pictures are $folder/density.svg and $folder/track.svg. With files of your own:"
echo "  $credent fit TABLE.csv -o model.json"
echo "  $credent filter SYSTEM.yaml TABLE.csv -o track.csv"
