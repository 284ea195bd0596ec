#!/usr/bin/env bash
# Signs FILE in place, with the PKCS #12 file WINDOWS_CERTIFICATE and WINDOWS_CERTIFICATE_PASSWORD.
# Without the time from WINDOWS_TIMESTAMP_URL, the signature ends with the certificate.
set -euo pipefail

file=${1:?usage: sign.sh FILE}
# A command line would show it to other users.
password=$(mktemp)
trap 'rm -f "$password" "$file.signed"' EXIT
printf %s "${WINDOWS_CERTIFICATE_PASSWORD:?is needed to open WINDOWS_CERTIFICATE}" >"$password"

osslsigncode sign -pkcs12 "$WINDOWS_CERTIFICATE" -readpass "$password" -h sha256 -n Draftbox \
	${WINDOWS_TIMESTAMP_URL:+-ts "$WINDOWS_TIMESTAMP_URL"} -in "$file" -out "$file.signed"
mv "$file.signed" "$file"
