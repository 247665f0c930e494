#!/usr/bin/env bash
# bundle.sh BUILD FOLDER: packs the GPU tests and benchmarks for a machine that builds nothing.
set -euo pipefail
shopt -s nullglob
build=$1
bundle=$2
peers=$(dirname "$0")/../../bench/peers
limit_bytes=20000000

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,peers}
cp "$build"/bin/{credent,kernel_bench,scenario} "$bundle/bin"
for program in "$build"/bin/*_test; do
  if [[ $("$program" --gtest_list_tests) == */Cuda* ]]; then cp "$program" "$bundle/bin"; fi
done
for plugin in "$build"/lib/libcredent_cuda*.so; do cp "$plugin" "$bundle/lib"; done
strip "$bundle"/{bin,lib}/*

# The programs look in ../lib first. The C and C++ run-time libraries and CUDA's own stay behind,
# since they must match the machine and its driver.
ldd "$bundle"/{bin,lib}/* |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cu[a-zA-Z]+|nv[a-zA-Z]+)\.so/ { print $3 }' |
  sort --unique | xargs cp --target-directory "$bundle/lib"

# Every program holds a copy of the CPU kernels, which a window as long as the archive removes.
tar --create --directory "$bundle" --remove-files bin lib |
  xz --lzma2=preset=4,dict=64MiB >"$bundle/programs.tar.xz"

cp "$peers"/{gpu_*,frameworks,harness,kernel*,mixtures,particle_jax,particle_problems,report,tables}.py "$bundle/peers"
cp "$(dirname "$0")/../examples/constant-velocity.yaml" "$bundle/peers"
cat >"$bundle/run" <<'END'
#!/bin/sh
exec python3 -B "$(dirname "$0")/peers/gpu_check.py" "$@"
END
chmod +x "$bundle/run"

bytes=$(du --summarize --bytes "$bundle" | cut -f1)
echo "$bundle holds $(numfmt --to=si "$bytes")B. Copy it to a machine with a GPU and start its \"run\"."
if ((bytes > limit_bytes)); then
  echo "That is over the limit of $(numfmt --to=si $limit_bytes)B." >&2
  exit 1
fi
