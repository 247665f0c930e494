#!/usr/bin/env bash
# fuzz.sh [SECONDS] [TARGET...]: fuzzes each reader, or the named ones, with Clang's libFuzzer under
# ASan and UBSan. Only the reader's own sources are instrumented, and the rest of the library comes
# from build/. Inputs, logs and findings stay in build/fuzz. The targets are in tests/fuzz.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
examples=$root/tools/examples
credent=$root/build/bin/credent
targets=(table npy model checkpoint system map image laser network bif xmlbif hugin detections
  records configuration concepts owl state)
seconds=${1:-60}
if (($# > 1)); then targets=("${@:2}"); fi

# Sets `parts`: the sources below host/, as patterns, that each make one instrumented object.
choose_parts() {
  local yaml=filter/system_file/document.cpp
  local beliefs='world/json.cpp world/belief/*_json.cpp world/belief/*_state.cpp world/belief/yaml.cpp'
  local records='world/dynamic/re*.cpp world/dynamic/settings.cpp world/dynamic/topology.cpp'
  case $1 in
    table | npy | model | checkpoint) parts=('io/*.cpp' 'mixture/model*.cpp learn/stream/journal.cpp') ;;
    system) parts=('filter/program.cpp filter/equations/*.cpp filter/system_file/*.cpp') ;;
    map | image | laser) parts=('localize/files/*.cpp') ;;
    network | bif | xmlbif | hugin) parts=('intent/files/[!k]*.cpp' "$yaml") ;;
    detections) parts=('track/tables/*.cpp') ;;
    records | configuration) parts=("$beliefs $records" "$yaml") ;;
    state) parts=("$beliefs $records" 'world/dynamic/[hkmp]*.cpp world/dynamic/trails.cpp world/dynamic/queries.cpp') ;;
    concepts | owl) parts=('world/concepts/*_file.cpp world/concepts/[for]*.cpp') ;;
    *) echo "fuzz.sh: there is no target $1" >&2 && exit 2 ;;
  esac
}

# pieces PATTERN FILE...: makes a seed of each raw string and fenced block that matches.
pieces() {
  (cd "$root" && cat "${@:2}") | PATTERN=$1 perl -0777 -ne '
    while (/R"(\w*)\((.*?)\)\1"|^```\w[^\n]*\n(.*?)^```/gms) {
      my $piece = $2 // $3;
      open(my $file, ">", "piece" . $count++) or die if $piece =~ /$ENV{PATTERN}/;
      print $file $piece, "\n" if $file;
    }'
}

# Writes a target's first inputs into the current folder.
seed() {
  case $1 in
    table)
      "$credent" simulate "$examples/growth.yaml" -n 8 | tee commas | tr ',.' ';,' >semicolons
      printf 'A title\r\n\r\n"a b"\tday\tc\r\n1,234.5\t2020-01-31T10:00:00Z\tNA\r\n-1e3\t2020-02-01\t"x""y"\r\n' >titled
      ;;
    npy)
      for order in False True; do
        for type in '<f8' '>f4' '<i2' '|u1' '<f2'; do
          printf '\x93NUMPY\x01\x00\x46\x00%-69s\n%0*d' \
            "{'descr': '$type', 'fortran_order': $order, 'shape': (3, 2), }" $((6 * ${type:2})) 7 >"$order${type:1}"
        done
      done
      ;;
    model) pieces credent-model docs/formats.md tests/io/model_test.cpp ;;
    checkpoint) printf 'credent checkpoint\n%064d' 0 >torn ;;
    system) cp "$examples"/*.yaml . && pieces states: docs/reference/systems.md tests/filter/example_systems.hpp ;;
    map) pieces resolution docs/formats.md tests/localize/map_file_test.cpp ;;
    image)
      printf 'P2\n# a comment\n2 2\n255\n0 254 205 9\n' >text
      printf 'P5 2 2 65535\nabcdefgh' >wide
      printf 'P6 1 2 255\nabcdef' >colour
      echo 'FLASER 3 0.2 0.3 0.2 0 0 0 0 0 0 1 h 1' | "$credent" map - --mode scale -o lab.yaml
      ;;
    laser)
      pieces '"type"' docs/formats.md tests/localize/laser_log_test.cpp
      local sweep='0 -1.5 3 1.5 80 0.01 0 3 1 2 3 0'
      printf '%s\n' 'PARAM robot_frontlaser_offset 0.1 h 0' 'ODOM 1 0 0 0 0 0 99 h 4' \
        "RAWLASER1 $sweep 100 h 5" | tee raw >robot
      printf '%s\n' "ROBOTLASER1 $sweep 1 2 3 0 0 0 0 0 0 0 0 100 h 5" >>robot
      printf '%s\n' 'PARAM laser_front_laser_fov 180 h 0' 'FLASER 2 3 7.99 1 2 3 0 0 0 100 h 5' >front
      ;;
    network)
      cp "$examples"/networks/{occupancy,rfid}.yaml .
      pieces nodes: docs/reference/{networks,inference}.md docs/jobs/{recognize,train}.md tests/intent/{yaml,train}_test.cpp
      ;;
    bif) pieces 'probability *\(' tests/intent/published_test.cpp ;;
    xmlbif) pieces '<BIF' tests/intent/published_test.cpp ;;
    hugin) pieces potential tests/intent/published_test.cpp ;;
    detections)
      printf '%s,-1,10,20,30,40,0.9,-1,-1,-1\n' 1 2 3 5 >boxes
      printf '%s,1,10,20,30,40,1,7,0.5\n' 1 2 3 >truth
      { echo frame,id,x,y,x_deviation,size,class,colour_0,colour_1,score &&
        printf '%s,a,1,2,0.5,3,cat,0.2,0.8,1\n' 1 2 3 5; } >points
      ;;
    records)
      cp "$examples/world/desk.jsonl" .
      pieces '^\{"(time|relation|concepts|entity)' docs/reference/{world-model,knowledge}.md tests/world/world_state_test.cpp
      pieces '^\{"' docs/reference/world-model.md tests/world/belief_formats_test.cpp
      sed -i '/"\(time\|relation\|concepts\|entity\)"/!s/^{.*/{"time": 1, "attributes": {"a": &}}/' piece*
      ;;
    configuration)
      cp "$examples/world/desk.yaml" .
      pieces '^\w+:' docs/reference/{world-model,knowledge}.md tests/world/world_{query,state,existence}_test.cpp
      ;;
    concepts) cp "$examples"/concepts/*.yaml . && pieces concepts: docs/reference/knowledge.md tests/world/concept_base_test.cpp ;;
    owl) cp "$examples"/concepts/*.ttl . && pieces 'owl|rdf' tests/world/ontology_test.cpp ;;
    state)
      "$credent" world replay "$examples/world/desk.jsonl" --config "$examples/world/desk.yaml" --state line -o events
      cut -d '"' -f 10 line | base64 --decode >desk
      ;;
  esac
}

read -ra includes <<<"$(pkg-config --cflags eigen3)"
clang=(clang++ -std=c++20 -gline-tables-only -DNDEBUG -DCREDENT_EXAMPLES='""' -I"$root" -I"$root/include"
  -fno-sanitize-recover=all "${includes[@]}")
if command -v ccache >/dev/null; then clang=(ccache "${clang[@]}"); fi
sanitizers=address,undefined,float-cast-overflow

# unit NAME OPTION... <LIST: compiles the listed files as one.
unit() {
  sed 's/.*/#include "&"/' >"$1.cpp"
  "${clang[@]}" "${@:2}" -c "$1.cpp" -o "$1.o"
}

mkdir -p "$root/build/fuzz"
cd "$root/build/fuzz"
printf '%s\n' tests/fuzz/targets.cpp tests/filter/fuzz_system.cpp | unit targets
status=0
linked=
for target in "${targets[@]}"; do
  choose_parts "$target"
  mapfile -t sources < <(cd "$root/host" && for pattern in "${parts[@]}"; do eval "ls -d $pattern"; done)
  if [[ $linked != "${parts[*]}" ]]; then
    objects=()
    for pattern in "${parts[@]}"; do
      name=unit$(cksum <<<"$pattern" | cut -d ' ' -f 1)
      (cd "$root/host" && eval "printf 'host/%s\n' $pattern") | unit "$name" -O1 -fsanitize="fuzzer,$sanitizers"
      objects+=("$name.o")
    done
    clang++ -fsanitize="fuzzer,$sanitizers" "${objects[@]}" targets.o -o fuzzer \
      -Wl,--start-group ../host/*/*.a ../kernels/*.a -Wl,--end-group \
      -lbz2 -lexpat -lfmt -llbfgs -lpng -lsimdjson -lsleef -ltbb -lyaml-cpp -lz
    linked=${parts[*]}
  fi

  mkdir -p "$target"/{corpus,scratch}
  (cd "$target/corpus" && seed "$target" >/dev/null)
  cp "$examples"/concepts/* "$target/scratch"
  # The reader's own words, and numbers at the ends of their types.
  { (cd "$root/host" && grep -oh '"[A-Za-z_][A-Za-z0-9_-]\{1,30\}"' "${sources[@]}") | sort -u
    printf '"%s"\n' 1e308 -1e308 1e-320 1e18 nan inf 2147483648 4294967296 9223372036854775807; } >"$target/words"

  # ASan cannot follow containers through the code that is not instrumented.
  verdict=passed
  if ! (cd "$target/scratch" && CREDENT_FUZZ=$target ASAN_OPTIONS=detect_container_overflow=0 \
    ../../fuzzer ../corpus -dict=../words -max_total_time="$seconds" -timeout=10 -artifact_prefix=../ \
    -print_final_stats=1 >../log 2>&1); then
    verdict="FAILED, see build/fuzz/$target/log"
    status=1
  fi
  echo "$target: $(sed -n 's/.*number_of_executed_units: //p' "$target/log") runs, $verdict"
done
exit $status
