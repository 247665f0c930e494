#!/usr/bin/env bash
# own_symbols.sh NAMESPACE OBJECT...: fails if the objects export code outside their namespace.
#
# The linker keeps one copy of each inline function. If that were the copy compiled for AVX-512,
# the program would crash on an older processor.
set -euo pipefail
symbols=$(nm --defined-only --extern-only --demangle --print-file-name "${@:2}")
own="credent::kernels::$1::"
grep --quiet --fixed-strings "${own}launch(" <<<"$symbols"
# DW.ref names data for the unwinder. nm leaves some nested lambdas mangled.
if grep --invert-match --fixed-strings -e "$own" -e "7credent7kernels${#1}$1" -e DW.ref. <<<"$symbols"; then
  echo "$1 shares the symbols above with the rest of the program" >&2
  exit 1
fi
