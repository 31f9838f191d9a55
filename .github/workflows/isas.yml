# Checks every ISA that the runner has, and compares a pull request's speed with its base branch's.
name: ISAs

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    outputs:
      isas: ${{ steps.isas.outputs.isas }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: source/new
      - uses: actions/checkout@v4
        if: github.event_name == 'pull_request'
        with:
          path: source/old
          ref: ${{ github.event.pull_request.base.sha }}
      - name: Build and install each side
        run: |
          for side in source/*; do
            "$side/scripts/run" --version
            cmake --install "$side/build" --prefix "$PWD/programs/${side#source/}"
          done
          # An artifact keeps no permissions, but an archive in one does.
          tar -cf programs.tar programs
      - name: Find the ISAs
        id: isas
        run: echo "isas=$(programs/new/bin/benchjit info --json=- | jq -c .host.isas)" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: programs
          path: programs.tar

  isa:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        isa: ${{ fromJSON(needs.build.outputs.isas) }}
    env:
      ISA: ${{ matrix.isa }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: programs
      - name: Unpack
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq libfmt-dev libzydis-dev
          tar -xf programs.tar
          mkdir reports
          echo "$PWD/programs/new/bin" >>"$GITHUB_PATH"
      # Runners differ, so this one may lack an ISA that the first had. Then nothing can be checked, and the job fails.
      - name: Check
        run: |
          status=0
          benchjit --isa="$ISA" --json=reports/check.json --batch=ci >reports/check.log || status=$?
          benchjit report reports/check.json --format=junit -o reports/junit.xml
          benchjit report reports/check.json --format=markdown >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - name: Compare with the base branch
        if: github.event_name == 'pull_request'
        run: |
          benchjit ab programs/old/bin/benchjit programs/new/bin/benchjit --format=markdown --json=reports/ab.json \
            --isa="$ISA" --threads=1 --sdt=f32,bf16:f32 --stag=abx,axb --batch=nets/mtcnn >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports-${{ matrix.isa }}
          path: reports
