PREFIX ?= $(HOME)/.local
LISTEN ?= 127.0.0.1:8080
# RACE=1 runs the tests under the race detector.
RACE ?=

.PHONY: run build test e2e check generate install

run: build
	@bin/toolward serve --starter --listen $(LISTEN)

build:
	@test -x bin/toolward || echo "The first build compiles SQLite and the parsers, and takes a few minutes." >&2
	CGO_ENABLED=1 go build -o bin/toolward ./cmd/toolward

test:
	go test $(if $(RACE),-race) -timeout 30m ./...

e2e:
	go test -tags e2e -count 1 -timeout 40m ./e2e/...

check:
	go vet -tags e2e ./...
	go tool -modfile .ci/lint/go.mod golangci-lint run
	.ci/apidiff
	go mod tidy -diff
	go tool templ generate -check
	go test ./internal/testenv/layout

generate:
	go tool templ generate

install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install bin/toolward $(DESTDIR)$(PREFIX)/bin/toolward

include $(wildcard mk/*.mk)
