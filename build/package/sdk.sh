#!/usr/bin/env bash
# Packs the SDK, once it is built, with this VERSION into DIR. It works on a copy, so that the checkout does not change.
set -euo pipefail

usage="usage: sdk.sh VERSION DIR"
version=${1:?$usage} dir=${2:?$usage}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp -R frontend/sdk/{package.json,README.md,dist,examples} LICENSE "$copy"
chmod -R u=rwX,go=rX "$copy"/*
cd "$copy"
npm pkg set version="$version"
npm pkg delete scripts
npm pack --loglevel error --pack-destination "$dir"
