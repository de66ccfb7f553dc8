# These start a throwaway PostgreSQL and Redis on loopback, so both must be installed.

.PHONY: test-stores bench-stores
test-stores:
	go test -tags e2e -count 1 -timeout 30m -run '^TestStores' ./e2e

bench-stores:
	go test -tags e2e -run '^$$' -bench '^BenchmarkStores' -benchtime 1x -timeout 30m ./e2e
