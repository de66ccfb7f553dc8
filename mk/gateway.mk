.PHONY: bench bench-gateway

bench: bench-gateway

# BENCHFLAGS go to tools/mcpbench, as in BENCHFLAGS='-rounds 9 -soak 0'.
# The gateway is measured as it is installed: see "Speed" in docs/gateway.md.
bench-gateway:
	$(MAKE) install DESTDIR= PREFIX=bin/bench
	go build -o bin/bench/bin/ ./tools/mcpload ./tools/mcpbench
	bin/bench/bin/mcpbench -bin bin/bench/bin $(BENCHFLAGS)
