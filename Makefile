# Each target installs what it needs. See docs/building.md.

PORT ?= 8080
CORPUS ?= ../shared/corpus/real
TARGET ?= ir
SECONDS ?= 120
SEEDS = $(if $(filter link,$(TARGET)),fuzz/seeds engine/link/tests,public/examples engine/tests/codegen)
WEB := scripts/with-web-tools
WEB_CRATES := -p wavebolt-app -p wavebolt-worker --target wasm32-unknown-unknown
NODE_MODULES := node_modules/.package-lock.json
SERVE := node --import tsx scripts/serve.ts $(PORT)
PLAYWRIGHT := browser=$$(scripts/find-chromium) && CHROMIUM=$$browser npx playwright test

.PHONY: run serve watch site cli test test-rust test-page bench fuzz lint format screenshots clean

run: site
	$(SERVE)

serve: $(NODE_MODULES)
	$(SERVE)

watch: $(NODE_MODULES)
	$(WEB) trunk watch

site: $(NODE_MODULES)
	$(WEB) trunk build --locked

cli:
	cargo build --release --locked -p wavebolt

test: test-rust test-page

test-rust:
	cargo test --locked

test-page: site cli
	$(PLAYWRIGHT) --project=tests $(SPEC)

# The parts that need only the command line do not wait for the site.
bench: cli $(NODE_MODULES) $(if $(filter-out native scaling memory,$(or $(PARTS),all)),site)
	node --import tsx scripts/bench/main.ts $(CORPUS) $(PARTS)

# The engine has no unsafe code, so it needs no sanitizer, and so no nightly Rust.
fuzz:
	mkdir -p target/fuzz/$(TARGET)
	cargo fuzz run --sanitizer none $(TARGET) target/fuzz/$(TARGET) $(SEEDS) -- -max_total_time=$(SECONDS) -timeout=5 -max_len=4096

screenshots: site cli
	$(PLAYWRIGHT) --project=screenshots

lint: $(NODE_MODULES)
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	$(WEB) cargo clippy --locked --no-deps $(WEB_CRATES) -- -D warnings
	npx biome ci --error-on-warnings
	npx tsc

format: $(NODE_MODULES)
	cargo fmt --all
	npx biome check --write

clean:
	rm -rf dist node_modules target

$(NODE_MODULES): package-lock.json
	npm ci
