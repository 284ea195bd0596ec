#!/usr/bin/env bash
# apicheck.sh OASDIFF: fails if the API would break a client of the last release.
# apicheck.sh --record: makes today's API that of the last release.
set -euo pipefail
cd "$(dirname "$0")/.."
oasdiff=$1 baseline=backend/server/testdata/released-openapi.json.gz
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
CGO_ENABLED=0 go run ./backend/cmd/draftboxd --openapi >"$scratch/today.json"
if [ "$1" = --record ]; then
	gzip -9n <"$scratch/today.json" >"$baseline"
	exit
fi
gzip -dc "$baseline" >"$scratch/released.json"

# oasdiff only warns of these. But clients read optional fields, and the manager refuses what it does not know.
printf '%s err\n' response-optional-property-removed request-property-removed request-parameter-removed >"$scratch/levels"
# A reply may name a new kind or state, as docs/upgrades.md tells clients.
echo 'response-property-enum-value-added info' >>"$scratch/levels"
compare() { "$oasdiff" breaking --fail-on ERR --severity-levels "$scratch/levels" --format singleline "$scratch/released.json" "$1"; }

# A check that cannot fail is worth nothing, so it is first shown a break of each kind.
node -e '
const api = JSON.parse(require("fs").readFileSync(0, "utf8"));
delete api.paths["/v1/doctor"];
delete api.components.schemas.Info.properties.token_id;
api.components.schemas.CreateToken.required.push("name");
console.log(JSON.stringify(api));' <"$scratch/released.json" >"$scratch/broken.json"
found=$(compare "$scratch/broken.json") && found=
for kind in api-path-removed-without-deprecation response-optional-property-removed request-property-became-required; do
	grep -q "^error.*\[$kind\]" <<<"$found" || { echo "apicheck: oasdiff no longer fails on $kind" >&2; exit 1; }
done

compare "$scratch/today.json" || { echo "apicheck: this breaks clients of the last release. Keep what they use, and add beside it." >&2; exit 1; }
