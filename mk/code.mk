.PHONY: eval-code

eval: eval-code

# Measure the reading of handlers on held-out cases. It needs no corpus.
eval-code:
	go test -count 1 -v -run TestHeldOutCases ./internal/index/codecheck
