.PHONY: bench-crawl bench-mirror

# The number of servers. bench-crawl also crawls a tenth of it.
SERVERS ?= 50000

bench-crawl:
	CRAWL_SERVERS=$(SERVERS) go test -tags e2e -run '^$$' -bench '^BenchmarkCrawl$$' -benchtime 1x -timeout 2h ./e2e

bench-mirror:
	CRAWL_SERVERS=$(SERVERS) go test -tags e2e -run '^$$' -bench '^BenchmarkMirror$$' -benchtime 1x -timeout 2h ./e2e
