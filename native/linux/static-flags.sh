#!/bin/sh
# Prints the flags that link the keeper as statically as this system's toolchain can.
has() { test -f "$(${CXX:-g++} -print-file-name="$1")"; }

has libstdc++.a || exit 0
if has libc.a; then
  # Before glibc 2.34, libstdc++ refers to the thread functions weakly, so the linker would leave them out.
  echo -static -Wl,--whole-archive,-lpthread,--no-whole-archive
else
  echo -static-libstdc++ -static-libgcc
fi
