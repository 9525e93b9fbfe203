# scripts/setup.sh unpacks programs here when it cannot install them.
export PATH := $(CURDIR)/bin/tools:$(PATH)

.PHONY: bench build demo test lint

build:
	CGO_ENABLED=0 go build -o bin/handoff ./cmd/handoff

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@bin/handoff demo

# SQLite's translated C and the regexp engine run ten times slower under the race detector, and hold none of our state.
UNWATCHED := $(foreach p,modernc.org/... regexp/...,-gcflags='$(p)=-race=false -d=checkptr=0')

test:
	@scripts/setup.sh --race
	CGO_ENABLED=1 go test -race $(UNWATCHED) ./...

lint:
	@scripts/lint.sh

bench:
	go test -run NONE -bench . -benchtime 3x ./comments
