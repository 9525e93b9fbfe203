# scripts/setup.sh unpacks programs here when it cannot install them.
export PATH := $(CURDIR)/bin/tools:$(PATH)

# The binary ships without cgo, so the tests run that way too, and share its build cache.
export CGO_ENABLED := 0

# Packages are tested in the order given. The slowest go first, so that no core is idle at the end.
SLOWEST := ./app ./internal/runner ./chaos ./cmd/handoff ./compat

# These are the packages in which -short skips something.
HAVE_SLOW_TESTS = $(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=bin 'testing.Short()' .)))

# These take long and -short skips no part of them, so test-slow does not run them again.
QUICK_ONLY := Scenarios$$|DeliveryOrder|FalseClaims|BaselinesAreKept|JSONOfCommands|CommandsAndFlags|SettingsAreRead|Action|VerifyPull
QUICK_ONLY := $(QUICK_ONLY)|Hook|Wait|WholeLoop|InstallGuide|Draft|MCP|Findings$$|LiveW

# SQLite's translated C is ten times slower under the race detector. So the detector gets
# only the packages and scenarios in which goroutines share state.
SHARE_STATE := app/internal $(addprefix internal/,egress fakehub git github image lease memo sandbox secret)
CONCURRENT := $(patsubst %,./%/...,$(wildcard $(SHARE_STATE)))
OVERLAPPING := TestScenarios$$/^(honest|second_push|shared_head|queue_merge|lost_webhook|uninstall)

.PHONY: bench build chaos deb demo lint test test-all test-host test-postgres test-slow

build:
	go build -o bin/handoff ./cmd/handoff

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@bin/handoff demo

# The quick suite. It needs neither PostgreSQL nor Chromium.
test:
	@scripts/setup.sh --test
	go test -short -count=1 $(SLOWEST) ./...

test-all: test test-slow

# The rest: both databases, the browser, a short chaos run and the race detector.
test-slow:
	@scripts/setup.sh --test-all
	go test -count=1 -p 3 -parallel 3 -timeout 20m -skip '^Test($(QUICK_ONLY))' $(SLOWEST) $(HAVE_SLOW_TESTS)
	CGO_ENABLED=1 go test -count=1 -race -parallel 4 $(CONCURRENT)
	CGO_ENABLED=1 go test -count=1 -race -parallel 4 -run '$(OVERLAPPING)' ./app

# Installs the .deb on Debian under QEMU. It takes minutes, so neither test-all nor CI runs it.
test-host: deb
	@scripts/test-host.sh

# Every scenario on PostgreSQL. test-slow runs only those that lean on storage, to keep CI under half an hour.
test-postgres:
	@scripts/setup.sh --test-all
	go test ./app -count=1 -timeout 20m -run ScenariosOnPostgres -every-scenario

lint:
	@scripts/lint.sh

# `make bench ONLY=verdict` runs one of them.
bench: build
	@scripts/setup.sh --bench
	@scripts/bench.sh $(ONLY)

# `make chaos SEED=7` injects other faults.
chaos:
	@scripts/setup.sh --test-all
	go test ./chaos -v -count=1 -parallel=1 -timeout=60m -run 'TestChaos|TestKilledAtEachWrite' -long -pulls=200 -kills=20 -seed=$(or $(SEED),1)

# Builds this machine's .deb into bin/dist. It needs GoReleaser 2.
deb:
	@mkdir -p bin
	sed "s/targets: .*/targets: [linux_$$(go env GOARCH)]/" .goreleaser.yaml >bin/goreleaser.yaml
	goreleaser release --snapshot --clean --config bin/goreleaser.yaml
