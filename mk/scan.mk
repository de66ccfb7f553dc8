.PHONY: bench-scan
bench-scan:
	go test -run '^$$' -bench '^BenchmarkScan50$$' ./internal/client/scan
