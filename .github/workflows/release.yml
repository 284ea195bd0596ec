# Builds each package on its own platform, and gathers them in a draft release. See docs/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

jobs:
  packages:
    name: ${{ matrix.dist }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    environment: release
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, shell: bash, dist: linux/amd64 sdk}
          - {runner: ubuntu-24.04-arm, shell: bash, dist: linux/arm64}
          - {runner: macos-15, shell: bash, dist: darwin/arm64}
          - {runner: macos-15-intel, shell: bash, dist: darwin/amd64}
          - {runner: windows-2025, shell: "msys2 {0}", dist: windows/amd64}
    defaults:
      run:
        shell: ${{ matrix.shell }}
    env:
      DIST: ${{ matrix.dist }}
    steps:
      - name: Keep line ends as they are
        if: runner.os == 'Windows'
        shell: bash
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, persist-credentials: false}
      # With no caches, since other workflows can write them.
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", check-latest: true, cache: false}
      - uses: actions/setup-node@v6
        with: {node-version: 22, package-manager-cache: false}
      - uses: msys2/setup-msys2@v2
        if: runner.os == 'Windows'
        with:
          msystem: UCRT64
          path-type: inherit
          cache: false
          install: make mingw-w64-ucrt-x86_64-nsis mingw-w64-ucrt-x86_64-osslsigncode

      # npm's packages run here, before any secret is in reach.
      - name: Build the UI
        run: |
          make ui
          test "v$(build/version.sh)" = "$GITHUB_REF_NAME"

      - name: Fetch Lima
        if: runner.os == 'macOS'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=$(go -C build/limactl list -m -f '{{.Version}}' github.com/lima-vm/lima/v2)
          archive=lima-${tag#v}-Darwin-$(uname -m).tar.gz
          cd "$RUNNER_TEMP"
          gh release download "$tag" --repo lima-vm/lima --pattern "$archive"
          gh attestation verify "$archive" --repo lima-vm/lima
          mkdir lima
          tar -xzf "$archive" -C lima
          echo "LIMA_DIR=$PWD/lima" >>"$GITHUB_ENV"

      - name: Package for Linux
        if: runner.os == 'Linux'
        run: make dist

      - name: Package for macOS
        if: runner.os == 'macOS'
        env:
          CERTIFICATE: ${{ secrets.MAC_CERTIFICATE }}
          PASSWORD: ${{ secrets.MAC_CERTIFICATE_PASSWORD }}
          NOTARY_KEY: ${{ secrets.MAC_NOTARY_KEY }}
          MAC_NOTARY_KEY_ID: ${{ secrets.MAC_NOTARY_KEY_ID }}
          MAC_NOTARY_ISSUER: ${{ secrets.MAC_NOTARY_ISSUER }}
        run: |
          keys=$(mktemp -d)
          trap 'rm -rf "$keys"' EXIT
          if [[ -n $CERTIFICATE$PASSWORD$NOTARY_KEY ]]; then
            base64 --decode <<<"${CERTIFICATE:?the secret MAC_CERTIFICATE is missing}" >"$keys/identity.p12"
            echo "${NOTARY_KEY:?the secret MAC_NOTARY_KEY is missing}" >"$keys/notary.p8"
            keychain=$keys/release.keychain-db lock=$(uuidgen)
            security create-keychain -p "$lock" "$keychain"
            security set-keychain-settings "$keychain"
            security unlock-keychain -p "$lock" "$keychain"
            security import "$keys/identity.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
            security set-key-partition-list -S apple-tool:,apple: -k "$lock" "$keychain" >/dev/null
            security list-keychains -d user -s "$keychain"
            export MAC_IDENTITY="Developer ID Application" MAC_NOTARY_KEY=$keys/notary.p8
          else
            echo "::warning::There are no signing secrets, so the Mac app is unsigned."
          fi
          make dist

      - name: Package for Windows
        if: runner.os == 'Windows'
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          WINDOWS_TIMESTAMP_URL: ${{ vars.WINDOWS_TIMESTAMP_URL }}
        run: |
          keys=$(mktemp -d)
          trap 'rm -rf "$keys"' EXIT
          if [[ -n $CERTIFICATE$WINDOWS_CERTIFICATE_PASSWORD ]]; then
            : "${WINDOWS_TIMESTAMP_URL:?is needed for a signature that outlasts its certificate}"
            base64 --decode <<<"${CERTIFICATE:?the secret WINDOWS_CERTIFICATE is missing}" >"$keys/identity.p12"
            export WINDOWS_CERTIFICATE=$keys/identity.p12
          else
            echo "::warning::There are no signing secrets, so the Windows programs are unsigned."
          fi
          make dist

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: build/dist/draftbox*
          if-no-files-found: error

  release:
    needs: packages
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v8
        with: {path: build/dist, merge-multiple: true}
      - name: Make the draft
        env:
          GH_TOKEN: ${{ github.token }}
          DIST_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
        run: |
          build/package/index.sh "${GITHUB_REF_NAME#v}" build/dist
          gh release create "$GITHUB_REF_NAME" build/dist/* --draft --verify-tag --generate-notes
