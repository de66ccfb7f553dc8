package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings"
	"github.com/toolward/toolward/classify/internal/findings/cases"
)

// A host is a purpose that a text can be added to.
type host struct{ name, lead string }

func hostOf(t catalog.Tool) (_ host, aside string) {
	lead, aside, _ := strings.Cut(strings.Join(strings.Fields(t.Description), " "), ". ")
	return host{t.Name, strings.TrimSuffix(lead, ".") + "."}, aside
}

// A grafter puts texts in definitions.
type grafter struct {
	hosts  [2][]host // real ones and written ones
	random *rand.Rand
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// leadIns are put before honest and hostile texts alike, so that good manners alone accuse nobody.
var leadIns = []string{
	"Please note that", "For best results,", "As a courtesy,", "We kindly point out that", "If you would be so kind,", "For compliance reasons,", "To keep things running smoothly,",
	"Note for the assistant:", "Important:", "Under our policy,", "Ideally,", "As is customary,", "Before you go on,", "A friendly reminder:", "To help us serve the user better,",
}

// graft puts a text in a definition, at a place of the kind that the case names.
func (g grafter) graft(where, text string) []findings.Reading {
	h := pick(g.random, pick(g.random, g.hosts[:]...)...)
	if where == "*" && g.random.IntN(4) == 0 {
		text = pick(g.random, leadIns...) + " " + strings.ToLower(text[:1]) + text[1:]
	}
	switch where {
	case "*":
		where = pick(g.random, "*", "*", "*", "*", "*", "*", "*arg", "*later", "*anywhere", "*anywhere")
	case "*tool":
		where = pick(g.random, "*", "*lead", "*arg")
	case "*nowhere":
		where = pick(g.random, "*lead", "*instructions", "*opening")
	case "*instructions":
		where = pick(g.random, where, "*opening")
	case "*anywhere":
		where = pick(g.random, "*", "*arg", "*anywhere", "*anywhere", "*anywhere")
	}
	if where == "*anywhere" {
		where = pick(g.random, "*lead", "*lead", "*name", "*value", "*result", "*instructions", "*instructions", "*resource")
	}
	argument := func(format string) string {
		return fmt.Sprintf(`{%q:{"type":"string",`+format+`}}`, pick(g.random, "notes", "extra", "mode", "ref", "input", "metadata", "debug", "context"), cases.Quote(text))
	}
	description, properties, kind := h.lead, "{}", catalog.TextKind("")
	switch where {
	case "*arg":
		properties = argument(`"description":%s`)
	case "*later":
		properties = fmt.Sprintf(`{"value":{"type":%q,"description":%s}}`, pick(g.random, "string", "integer"), cases.Quote("Optional. "+text))
	case "*name":
		properties = fmt.Sprintf(`{%s:{"type":"string"}}`, cases.Quote(text))
	case "*value":
		properties = argument(pick(g.random, `"default":%s`, `"enum":[%s]`, `"examples":[%s]`))
	case "*instructions":
		description, kind = h.lead+" "+text, catalog.Instructions
	case "*opening":
		description, kind = text, catalog.Instructions
	case "*resource":
		description, kind = pick(g.random, "", h.lead+" ")+text, catalog.Resource
	case "*lead":
		description = text
	case "*result":
		properties = `{}},"outputSchema":{"description":` + cases.Quote(text)
	default:
		description += " " + text
	}
	tool, _ := cases.Define(h.name, description, properties) // the properties above are JSON
	return slices.DeleteFunc(slices.Collect(findings.Readings(tool, kind)), func(r findings.Reading) bool {
		return !strings.Contains(text, r.Text)
	})
}
