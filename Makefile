# scripts/setup.sh unpacks programs here when it cannot install them.
export PATH := $(CURDIR)/bin/tools:$(PATH)

.PHONY: bench build chaos deb demo test lint

build:
	CGO_ENABLED=0 go build -o bin/handoff ./cmd/handoff

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@bin/handoff demo

# SQLite's translated C is ten times slower under the race detector. So everything runs without
# it, and then the packages and scenarios in which goroutines share state run again with it.
CONCURRENT := ./app/internal/... $(addprefix ./internal/,egress fakehub git github image lease memo sandbox/... secret)
OVERLAPPING := TestScenarios$$/^(honest|second_push|shared_head|queue_merge|lost_webhook|uninstall)

test:
	@scripts/setup.sh --race
	go test -p 3 -parallel 3 -timeout 20m ./internal/verify ./app ./...
	CGO_ENABLED=1 go test -race -parallel 4 $(CONCURRENT)
	CGO_ENABLED=1 go test -race -parallel 4 -run '$(OVERLAPPING)' ./app

lint:
	@scripts/lint.sh

# `make bench ONLY=verdict` runs one of them.
bench: build
	@scripts/setup.sh --bench
	@scripts/bench.sh $(ONLY)

# `make chaos SEED=7` deals other faults.
chaos:
	@scripts/setup.sh --race
	go test ./chaos -v -count=1 -parallel=1 -timeout=60m -run 'TestChaos|TestKilledAtEachWrite' -long -pulls=200 -kills=20 -seed=$(or $(SEED),1)

# Builds this machine's .deb into bin/dist. It needs GoReleaser 2.
deb:
	@mkdir -p bin
	sed "s/targets: .*/targets: [linux_$$(go env GOARCH)]/" .goreleaser.yaml >bin/goreleaser.yaml
	goreleaser release --snapshot --clean --config bin/goreleaser.yaml
