.PHONY: bench bench-gateway

bench: bench-gateway

# BENCHFLAGS go to tools/mcpbench, as in BENCHFLAGS='-rounds 9 -soak 0'.
bench-gateway: build
	go build -o bin/ ./tools/mcpload ./tools/mcpbench
	bin/mcpbench $(BENCHFLAGS)
