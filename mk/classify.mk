CORPUS ?= ../shared/corpus

.PHONY: train classify-version eval

# Refit the weights and renew classify.Version. Run it after any change under classify/.
train:
	go run ./classify/internal/cmd/train -corpus $(CORPUS)

# Renew only classify.Version, as after a change to catalog. It needs no corpus.
classify-version:
	go run ./classify/internal/cmd/train -keep-weights

# Measure the labels, and fail if a figure is worse than recorded. Without the corpus, its part is skipped.
# MISTAKES=1 also lists the tools that were misjudged.
eval:
	go run ./classify/internal/cmd/eval -corpus $(CORPUS) $(if $(MISTAKES),-mistakes)
