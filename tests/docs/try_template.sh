#!/usr/bin/env bash
# usage: try_template.sh KIND BIN_DIR
# Builds the project that `rql new KIND` writes, and runs its own tests.
set -eu
PATH=$2:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
rql new "$1" sample
cmake -S sample -B build
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error
