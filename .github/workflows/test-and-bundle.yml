name: Test and bundle

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: |
          python -m pip install --editable ".[dev]"
          python -m pytest --numprocesses 2

  packages:
    runs-on: ubuntu-24.04
    container: python:3.15-bookworm
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update && apt-get install -y appstream desktop-file-utils librsvg2-bin
      - run: python -m pip install build twine
      - run: sh packaging/check.sh
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-and-sdist
          path: dist/plgui-*

  bundle:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, variant: cpu}
          - {os: ubuntu-24.04, variant: cuda}
          - {os: windows-latest, variant: cpu}
          - {os: windows-latest, variant: cuda}
          - {os: macos-latest, variant: cpu}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: sh packaging/system-packages.sh
      - if: runner.os == 'Linux' && matrix.variant == 'cuda'
        name: Make room for CUDA's libraries
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: python packaging/bundle/build.py ${{ matrix.variant }}
      - uses: actions/upload-artifact@v5
        with:
          name: plgui-${{ runner.os }}-${{ matrix.variant }}
          compression-level: 0
          path: |
            dist/*.tar.gz
            dist/*.zip
