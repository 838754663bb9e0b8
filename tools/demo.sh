#!/usr/bin/env bash
# Installs what is missing, builds the `headrace` command and runs its demo, passing on any options.
source "$(dirname "$0")/setup.sh"

install_packages "${BUILD_PACKAGES[@]}"
configure build
build build --target headrace_cli
exec build/bin/headrace demo "$@"
