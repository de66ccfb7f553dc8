VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST ?= dist
# Keeps the builder's paths out of the binary. Set to nothing, it lets the build reuse what "make build" has compiled.
TRIMPATH ?= -trimpath

dist_name = toolward_$(VERSION)_$(shell go env GOOS)_$(shell go env GOARCH)
dist_folder = $(DIST)/$(dist_name)
dist_binary = $(dist_folder)/toolward$(shell go env GOEXE)
sha256sum = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: dist vet-others release-db

# The archive for this machine's system. SQLite and the parsers are C, so each system builds its own.
dist:
	rm -rf '$(dist_folder)'
	mkdir -p '$(dist_folder)/completions' '$(dist_folder)/deploy'
	CGO_ENABLED=1 go build $(TRIMPATH) -ldflags '-s -w -X github.com/toolward/toolward/internal/ops/version.stamped=$(VERSION)' -o '$(dist_binary)' ./cmd/toolward
	'$(dist_binary)' completion bash > '$(dist_folder)/completions/toolward.bash'
	'$(dist_binary)' completion zsh > '$(dist_folder)/completions/_toolward'
	'$(dist_binary)' completion fish > '$(dist_folder)/completions/toolward.fish'
	'$(dist_binary)' completion powershell > '$(dist_folder)/completions/toolward.ps1'
	cp -R LICENSE $(wildcard README.md) docs '$(dist_folder)'
	cp deploy/toolward.service '$(dist_folder)/deploy'
	tar -C '$(DIST)' -czf '$(dist_folder).tar.gz' '$(dist_name)'
	rm -r '$(dist_folder)'
	cd '$(DIST)' && $(sha256sum) toolward_*.tar.gz > SHA256SUMS

# Type-checks and vets every package and its tests for the other systems. Without their C compilers, that leaves
# out SQLite, the parsers and the two files of ours that call them, which are the same on every system.
vet-others:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go vet ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...

# Saves a small database that every later release must open: make release-db VERSION=v1.2.3
release-db:
	go test ./cmd/toolward -count 1 -run '^TestReleasedDatabases$$' -release '$(VERSION)'
