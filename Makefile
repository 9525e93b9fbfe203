# scripts/setup.sh unpacks programs here when it cannot install them.
export PATH := $(CURDIR)/bin/tools:$(PATH)

.PHONY: bench build chaos deb demo test lint

build:
	CGO_ENABLED=0 go build -o bin/handoff ./cmd/handoff

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@bin/handoff demo

# SQLite's translated C is ten times slower under the race detector. So the long tables
# run whole without it, and the scenarios in which jobs overlap run again with it.
TABLES := TestScenarios|TestCheats|TestDeliveryOrder
OVERLAPPING := honest|second_push|restart|rerun|shared_|queue_merge|chain|cache

test:
	@scripts/setup.sh --race
	CGO_ENABLED=1 go test -race -skip '$(TABLES)' ./...
	CGO_ENABLED=1 go test -race -run 'TestScenarios/^($(OVERLAPPING))' ./app
	go test -run '$(TABLES)' ./app ./internal/verify

lint:
	@scripts/lint.sh

# `make bench ONLY=verdict` runs one of them.
bench: build
	@scripts/setup.sh --bench
	@scripts/bench.sh $(ONLY)

# `make chaos SEED=7` deals other faults.
chaos:
	@scripts/setup.sh --race
	go test ./chaos -v -count=1 -parallel=1 -timeout=60m -run TestChaos -pulls=200 -kills=20 -seed=$(or $(SEED),1)

# Builds this machine's .deb into bin/dist. It needs GoReleaser 2.
deb:
	@mkdir -p bin
	sed "s/targets: .*/targets: [linux_$$(go env GOARCH)]/" .goreleaser.yaml >bin/goreleaser.yaml
	goreleaser release --snapshot --clean --config bin/goreleaser.yaml
