name: Test

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run lint
      - run: npm run lint:scripts
      - run: npm run lint:native

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: "${{ matrix.node }}", cache: npm }
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes bubblewrap fish lsof parallel socat zsh
      - run: npm test

  prebuilds:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, targets: linux-x64 linux-arm64 darwin-x64 win32-arm64 }
          - { os: macos-15, targets: darwin-arm64 }
          - { os: windows-2022, targets: win32-x64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
      - run: npm run prebuilds -- ${{ matrix.targets }}
      - uses: actions/upload-artifact@v4
        with: { name: "prebuilds-${{ matrix.os }}", path: prebuilds, if-no-files-found: error }

  pack:
    needs: prebuilds
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20, cache: npm }
      - uses: actions/download-artifact@v4
        with: { pattern: prebuilds-*, path: prebuilds, merge-multiple: true }
      - run: npm run test:install
      - run: npm pack && sha256sum -- *.tgz >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            *.tgz
            SHA256SUMS
            install.sh
            install.ps1

  # Runs each packed binary on its own system: an installer succeeds only if oma has enforced a deadline.
  install:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: actions/download-artifact@v4
        with: { name: release }
      - run: |
          read -r sum name <SHA256SUMS
          printf 'OMA_SHA256=%s\nOMA_SOURCE=%s\n' "$sum" "$name" >>"$GITHUB_ENV"
      - if: runner.os != 'Windows'
        run: sh <install.sh && sh install.sh --uninstall
      - name: Install on musl
        if: runner.os == 'Linux'
        run: docker run --rm -e OMA_SOURCE -e OMA_SHA256 -v "$PWD:/release" -w /release node:20-alpine sh install.sh
      - name: Install under Windows PowerShell 5.1
        if: runner.os == 'Windows'
        shell: powershell
        run: Get-Content -Raw install.ps1 | Invoke-Expression; oma.exe --version
      - name: Upgrade and uninstall under PowerShell 7
        if: runner.os == 'Windows'
        shell: pwsh
        run: ./install.ps1; oma --version; ./install.ps1 -Uninstall
