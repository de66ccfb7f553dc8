package policycheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// server compares a policy with the tools that it is meant for.
func (w *warnings) server(p *policy.Policy, doc *policy.Document, tools []catalog.Tool) {
	byName := map[string]catalog.Tool{}
	for _, t := range tools {
		byName[t.Name] = t
	}
	names := slices.Sorted(maps.Keys(byName))
	for i, entry := range doc.Hide {
		if !hidesAny(entry, names) {
			w.addf(fmt.Sprintf("hide[%d]", i), "the server has no tool that fits %q%s", entry, didYouMean(entry, names))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Tools)) {
		if tool, ok := byName[name]; ok {
			w.tool(doc.Tools[name], tool)
		} else {
			w.addf(toolKey(name), "the server has no such tool%s", didYouMean(name, names))
		}
	}
	var listed []catalog.Tool
	for _, name := range names {
		if tool := byName[name]; p.Lists(name, tool.Digest) {
			listed = append(listed, tool)
		}
	}
	if doc.AllTools != nil {
		w.allTools(*doc.AllTools, listed)
	}
	for _, tool := range listed {
		if p.NeedsDefinition(tool.Name) {
			for _, text := range policy.NewDefinition(tool).Warnings() {
				w.addf(fmt.Sprintf("the schema of %q", tool.Name), "%s", text)
			}
		}
	}
}

func hidesAny(entry string, names []string) bool {
	doc := policy.New(policy.ActionAllow)
	doc.Hide = []string{entry}
	p, _ := policy.Compile(doc) // the entry is from a valid policy
	return slices.ContainsFunc(names, func(name string) bool { return !p.Lists(name, "") })
}

func didYouMean(word string, known []string) string {
	if nearest, ok := plain.Nearest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

func (w *warnings) tool(entry policy.Tool, tool catalog.Tool) {
	at := toolKey(tool.Name)
	if entry.Pin != "" && entry.Pin != tool.Digest {
		w.addf(at+".pin", "the tool's digest is now %s, so it is withheld", tool.Digest)
	}
	parameters := tool.Parameters()
	for _, path := range entry.Paths() {
		if fault := pathFault(path, parameters); fault != "" {
			w.addf(at, "%s", fault)
		}
	}
	for key, rule := range eachRule(entry.Rules) {
		for _, c := range rule.Conditions {
			if p, ok := find(parameters, c.Path); ok && c.Op != policy.OpExists && !canHold(p.Type, c) {
				w.addf(at+"."+key, "%s has the type %s, so whether %s is always in doubt%s", c.Path, p.Type, c, eachElementHint(c.Path, p))
			}
		}
	}
}

func (w *warnings) allTools(rules policy.Rules, tools []catalog.Tool) {
	for _, path := range rules.Paths() {
		if !slices.ContainsFunc(tools, func(t catalog.Tool) bool { return pathFault(path, t.Parameters()) == "" }) {
			w.addf("all_tools", "no allowed tool has the argument %s", path)
		}
	}
}

func find(parameters []catalog.Parameter, path []string) (catalog.Parameter, bool) {
	if i := slices.IndexFunc(parameters, func(p catalog.Parameter) bool { return slices.Equal(p.Path, path) }); i >= 0 {
		return parameters[i], true
	}
	return catalog.Parameter{}, false
}

// pathFault says where a path leaves what the schema describes. Below a free-form value, any path is fine.
func pathFault(path policy.Path, parameters []catalog.Parameter) string {
	var walked []string
	types := "object"
	for i, key := range path {
		parent := path[:i]
		if key == "**" {
			break
		}
		if (key == "*" || strings.Trim(key, "0123456789") == "") && (types == "" || strings.Contains(types, "array")) {
			p, _ := find(parameters, walked)
			walked, types = append(walked, "*"), p.ItemType
			continue
		}
		if i > 0 && (key == "*" || types != "" && !strings.Contains(types, "object")) {
			return fmt.Sprintf("the tool has no argument %s, as %s has the type %s", path, parent, types)
		}
		siblings := namesUnder(parameters, walked)
		p, ok := find(parameters, append(walked, key))
		if !ok && (i == 0 || len(siblings) > 0) {
			return fmt.Sprintf("the tool has no argument %s%s", path, didYouMean(key, siblings))
		}
		walked, types = append(walked, key), p.Type
	}
	return ""
}

func namesUnder(parameters []catalog.Parameter, parent []string) (names []string) {
	for _, p := range parameters {
		if slices.Equal(p.Path[:len(p.Path)-1], parent) {
			names = append(names, p.Name)
		}
	}
	return names
}

// canHold reports whether an argument of the declared types can be what a condition's operator needs.
func canHold(declared string, c policy.Condition) bool {
	has := func(name string) bool { return declared == "" || strings.Contains(declared, name) }
	switch c.Op {
	case policy.OpIn, policy.OpNotIn:
		return has("string") || has("number") || has("integer") || has("boolean")
	case policy.OpContains:
		return has("string") || has("array")
	case policy.OpRegex, policy.OpWithin, policy.OpHostIn, policy.OpPublicURL:
		return has("string")
	}
	switch c.Value[0] {
	case '"':
		return has("string")
	case 't', 'f':
		return has("boolean")
	}
	return has("number") || has("integer")
}

func eachElementHint(path policy.Path, p catalog.Parameter) string {
	if strings.Contains(p.Type, "array") {
		return fmt.Sprintf("; for each element, write %s", append(slices.Clone(path), "*"))
	}
	return ""
}
