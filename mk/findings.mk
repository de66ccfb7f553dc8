.PHONY: eval-findings train-findings

eval: eval-findings

# Measure the findings on the held-out definitions, and on the corpus if it is there. It fails below the targets.
eval-findings:
	go test ./classify/internal/findings -count 1 -v -run '^TestMeasure' -corpus $(abspath $(CORPUS))

# Refit the sentence scorer and renew classify.Version. Run it after any change to the vocabulary, the cues or the training cases.
train-findings:
	go run ./classify/internal/findings/fit -corpus $(CORPUS)
	$(MAKE) classify-version
