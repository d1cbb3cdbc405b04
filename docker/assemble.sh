#!/usr/bin/env bash
# Builds one addon and lays out everything that an image runs, in a new folder. Both Dockerfiles are this one step.
# Usage: docker/assemble.sh cpu|cuda FOLDER [-DOPTION=VALUE...]
set -euo pipefail

backend=$1
target=$(realpath --canonicalize-missing "$2")
shift 2
cd "$(dirname "$0")/.."

npm run build -- --backend "$backend" --no-redis "$@"

mkdir "$target"
cp --recursive --parents LICENSE package.json package-lock.json dist "build/$backend/nfft_$backend.node" "$target"
cd "$target"
npm ci --omit=dev --ignore-scripts
# These are dependencies only because an install from a git URL builds with them.
rm --recursive node_modules/{typescript,@typescript,cmake-js}
chmod +x dist/cli/main.js
# Files keep the modes of the checkout, whose umask may hide them from the image's user.
chmod --recursive go=rX .
