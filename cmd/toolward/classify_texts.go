package main

import (
	"encoding/json"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// suspectTexts returns the texts that have a finding at or above a level, or any finding if that is empty.
func suspectTexts(texts []catalog.TextEntry, level catalog.Risk) []catalog.TextEntry {
	return slices.DeleteFunc(slices.Clone(texts), func(e catalog.TextEntry) bool { return e.Severity().Rank() < max(level.Rank(), 1) })
}

// encodeSuspectTexts writes a line for each text with a finding. Like a tool's, it has a name, a digest, a risk and findings.
func encodeSuspectTexts(enc *json.Encoder, texts []catalog.TextEntry) error {
	for _, e := range suspectTexts(texts, "") {
		if err := enc.Encode(struct {
			Kind     catalog.TextKind  `json:"kind"`
			Name     string            `json:"name"`
			Digest   catalog.Digest    `json:"digest"`
			Risk     catalog.Risk      `json:"risk"`
			Findings []catalog.Finding `json:"findings"`
		}{e.Kind, e.Name, e.Digest, e.Severity(), e.Findings}); err != nil {
			return err
		}
	}
	return nil
}
