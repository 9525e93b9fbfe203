# scripts/setup.sh unpacks programs here when it cannot install them.
export PATH := $(CURDIR)/bin/tools:$(PATH)

.PHONY: bench build demo test lint

build:
	CGO_ENABLED=0 go build -o bin/handoff ./cmd/handoff

demo:
	@scripts/setup.sh
	@$(MAKE) --no-print-directory build
	@bin/handoff demo

test:
	@scripts/setup.sh --race
	CGO_ENABLED=1 go test -race -timeout 14m ./...

lint:
	@scripts/lint.sh

bench:
	go test -run NONE -bench . -benchtime 3x ./comments
