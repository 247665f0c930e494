#!/usr/bin/env bash
# fuzz.sh [SECONDS]: fuzzes the reader of system files with Clang's libFuzzer, under ASan and UBSan.
# The rest of the library comes from build/. Inputs and findings stay in build/fuzz.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$root/build/fuzz/corpus" "$root/build/fuzz/empty"
cd "$root/build/fuzz"

cp "$root"/tools/examples/*.yaml corpus
sed -n '/R"yaml(/,/)yaml"/{s/.*R"yaml(//;/)yaml"/!p}' "$root/tests/filter/example_systems.hpp" |
  grep -v 'map.csv' | sed 's/{model: .*/{deviation: gain}/' >corpus/everything.yaml

printf '#include "%s"\n' "$root"/host/filter/{program.cpp,equations/*.cpp,system_file/*.cpp} \
  "$root/tests/filter/fuzz_system.cpp" >all.cpp
read -ra flags <<<"$(pkg-config --cflags --libs eigen3 fmt sleef tbb yaml-cpp zlib)"
clang++ -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$root" -I"$root/include" -DCREDENT_EXAMPLES='""' all.cpp -o fuzzer \
  -Wl,--start-group ../host/{core,io,solve,mixture,reduce,filter}/*.a ../kernels/*.a -Wl,--end-group \
  "${flags[@]}" -lbz2 -llbfgs

cd empty
../fuzzer ../corpus -max_total_time="${1:-60}" -timeout=10 -artifact_prefix=../
