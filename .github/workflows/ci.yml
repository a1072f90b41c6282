name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - name: Add LLVM's package repository
        run: |
          release=$(lsb_release -cs)
          curl -fsSL https://apt.llvm.org/llvm-snapshot.gpg.key | sudo tee /etc/apt/trusted.gpg.d/llvm.asc >/dev/null
          echo "deb https://apt.llvm.org/$release/ llvm-toolchain-$release-22 main" | sudo tee /etc/apt/sources.list.d/llvm.list
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: page-test-results
          path: target/e2e
