// Package classify judges what MCP tools can do, from their definitions alone.
// It is deterministic, and needs no network, key or file.
package classify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// Version changes whenever an assessment or a grade may change.
const Version = "0.1"

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

var verbs = map[catalog.Category][]string{
	catalog.Financial:   strings.Fields("pay refund transfer swap buy sell withdraw"),
	catalog.Destructive: strings.Fields("delete remove drop purge clear wipe revoke terminate uninstall"),
	catalog.Execute:     strings.Fields("run execute exec eval install start stop restart click navigate deploy"),
	catalog.Write:       strings.Fields("create update add set write edit send post upload save move"),
	catalog.Read:        strings.Fields("get list search read fetch find show open describe echo check"),
}

// Tool assesses one definition. It is safe for concurrent use.
func Tool(t catalog.Tool) catalog.Assessment {
	a := catalog.Assessment{
		Name: t.Name, Digest: t.Digest, Category: catalog.Other, Confidence: 0.5,
		Reason: "Its name does not say what it does.",
		Flags:  []catalog.Flag{}, Evidence: []catalog.Evidence{}, Signals: []catalog.Signal{}, Findings: []catalog.Finding{},
	}
	for _, w := range word.FindAllString(t.Name, -1) {
		for category, list := range verbs {
			if a.Category == catalog.Other && slices.Contains(list, strings.ToLower(w)) {
				a.Category, a.Confidence, a.Reason = category, 0.85, fmt.Sprintf("Its name says %q.", w)
				a.Evidence = append(a.Evidence, catalog.Evidence{Field: "name", Text: w})
			}
		}
	}
	a.Risk = a.DerivedRisk()
	return a
}
