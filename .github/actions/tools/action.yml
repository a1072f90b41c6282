name: Tools
description: Node.js, Rust for wasm32, and the cache of what the page's build installs

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
        cache: npm
    - shell: bash
      run: |
        rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        rustup default 1.95.0
    - uses: actions/cache@v4
      with:
        path: ~/.cache/wavebolt
        key: tools-${{ runner.os }}-${{ hashFiles('scripts/with-web-tools') }}
