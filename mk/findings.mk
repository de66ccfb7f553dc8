.PHONY: eval-findings

eval: eval-findings

# Measure the findings on the held-out definitions, and on the corpus if it is there. It fails below the targets.
eval-findings:
	go test ./classify/internal/findings -count 1 -v -run '^TestMeasure' -corpus $(abspath $(CORPUS))
