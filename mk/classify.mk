CORPUS ?= ../shared/corpus

.PHONY: train eval

# Refit the weights and renew classify.Version. Run it after any change under classify/.
train:
	go run ./classify/internal/cmd/train -corpus $(CORPUS)

# Cross-validate by server. MISTAKES=1 also lists the tools that were misjudged.
eval:
	go run ./classify/internal/cmd/eval -corpus $(CORPUS) $(if $(MISTAKES),-mistakes)
