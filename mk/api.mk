.PHONY: bench-export
bench-export:
	go test -run '^$$' -bench '^BenchmarkExport$$' -benchtime 1x -timeout 1h ./web/internal/api
