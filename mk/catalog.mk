# SERVERS sizes the large catalog. KEEP names a folder, by its full path, that keeps the catalogs for the next run.
SERVERS ?= 50000
KEEP ?=
# POSTGRES is the URL of a server to measure on, in place of SQLite.
POSTGRES ?=

.PHONY: bench-catalog
bench-catalog:
	go test -tags e2e -run '^$$' -bench '^BenchmarkCatalog$$' -benchtime 1x -timeout 1h ./e2e -catalog.servers $(SERVERS) -catalog.dir '$(KEEP)' -catalog.postgres '$(POSTGRES)'
