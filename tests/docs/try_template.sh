#!/usr/bin/env bash
# usage: try_template.sh KIND BIN_DIR
# Builds the project that `rql new KIND` writes, runs its own tests, and installs it as a bundle.
set -eu
PATH=$2:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
rql new "$1" sample
cmake -S sample -B build
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error
cmake --install build --prefix installed
rm -r build
echo 'extends: [default, sample]' >site.yaml
RQL_PLUGIN_PATH=installed/lib/rql/bundles rql plugins --pipeline site.yaml | grep bundles/sample/libsample.so
