.PHONY: bench-crawl

# The number of servers. The benchmark also crawls a tenth of it.
SERVERS ?= 50000

bench-crawl:
	CRAWL_SERVERS=$(SERVERS) go test -tags e2e -run '^$$' -bench '^BenchmarkCrawl$$' -benchtime 1x -timeout 2h ./e2e
