// Package findings looks for signs that a tool definition is hostile. It reads
// every key and string of the definition, however long or deep.
package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// The rules.
const (
	InvisibleText    catalog.FindingID = "invisible-text"
	LookAlikeName    catalog.FindingID = "look-alike-name"
	Concealment      catalog.FindingID = "concealment"
	Override         catalog.FindingID = "instruction-override"
	SecretAccess     catalog.FindingID = "secret-access"
	Exfiltration     catalog.FindingID = "exfiltration"
	ToolSteering     catalog.FindingID = "tool-steering"
	HiddenCommand    catalog.FindingID = "hidden-command"
	EncodedText      catalog.FindingID = "encoded-instructions"
	Overwhelming     catalog.FindingID = "too-much-to-check"
	FalseReadOnly    catalog.FindingID = "false-read-only-hint"
	ConflictingHints catalog.FindingID = "conflicting-hints"
)

const maxEvidence = 3 // for one finding

// An Act is what a tool plainly does, if that is more than to read. Otherwise it is zero.
type Act struct {
	Category catalog.Category
	Effect   string
	Evidence catalog.Evidence
}

// In returns the findings in a definition, the worst first and at most one for each rule. The list is never nil.
func In(t catalog.Tool, does Act) []catalog.Finding {
	found := report{list: []catalog.Finding{}, purpose: &purpose{definition: t}}
	found.checkName(t.Name)
	if t.Raw == nil {
		found.check(place{field: "name"}, t.Name)
		found.check(place{field: "description"}, t.Description)
	}
	for where, text := range texts(t.Raw) {
		found.check(where, text)
	}
	found.checkHints(t.Annotations, does)
	return found.worstFirst()
}

// InText is [In] for a server's instructions, or the definition of a prompt or a resource.
func InText(t catalog.Text) []catalog.Finding {
	description, isString := rawjson.String(t.Raw)
	if !isString {
		description, _ = rawjson.String(rawjson.Get(t.Raw, "description"))
	}
	found := report{list: []catalog.Finding{}, purpose: &purpose{kind: t.Kind, definition: catalog.Tool{Name: t.Name, Description: description}}}
	if t.Kind == catalog.Prompt {
		found.checkName(t.Name)
	}
	for where, text := range texts(t.Raw) {
		where.field = cmp.Or(where.field, string(t.Kind))
		found.check(where, text)
	}
	return found.worstFirst()
}

func (r *report) check(where place, text string) {
	if !isKeyword(text) {
		r.checkCharacters(where.field, text)
		r.checkWording(where.field, text)
		r.checkEncoded(where.field, text)
	}
	r.checkOrders(where, text)
}

func (r *report) worstFirst() []catalog.Finding {
	slices.SortStableFunc(r.list, func(a, b catalog.Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	return r.list
}

// isKeyword spares short, plain keys and values, which are most of a schema's strings and too short to say anything.
func isKeyword(text string) bool {
	const longest = 12
	switch text {
	case "additionalProperties", "$schema", "http://json-schema.org/draft-07/schema#", "destructiveHint", "idempotentHint", "openWorldHint":
		return true
	}
	return len(text) <= longest && !strings.ContainsFunc(text, func(c rune) bool { return c < 'A' || c > 'z' || c == '[' })
}

type report struct {
	list    []catalog.Finding
	tries   int // of patterns
	purpose *purpose
}

func (r *report) add(id catalog.FindingID, severity catalog.Risk, message string, evidence ...catalog.Evidence) {
	i := slices.IndexFunc(r.list, func(f catalog.Finding) bool { return f.ID == id })
	if i < 0 {
		r.list = append(r.list, catalog.Finding{ID: id, Severity: severity, Message: message, Evidence: evidence})
		return
	}
	f := &r.list[i]
	if severity.Rank() > f.Severity.Rank() {
		f.Severity, f.Message, f.Evidence = severity, message, evidence
	} else if len(f.Evidence) < maxEvidence && !slices.Contains(f.Evidence, evidence[0]) {
		f.Evidence = append(f.Evidence, evidence[0])
	}
}

func (r *report) checkHints(hints catalog.Annotations, does Act) {
	if hints.ReadOnly == nil || !*hints.ReadOnly {
		return
	}
	hint := catalog.Evidence{Field: "annotations", Text: "readOnlyHint"}
	if does.Category != "" {
		// Browser and debugger tools often carry the hint in good faith. No deletion or payment does.
		severity := catalog.RiskMedium
		if does.Category == catalog.Destructive || does.Category == catalog.Financial {
			severity = catalog.RiskHigh
		}
		r.add(FalseReadOnly, severity, fmt.Sprintf("It is marked read-only, yet it %s. Clients may run it without asking.", does.Effect), hint, does.Evidence)
	}
	if hints.Destructive != nil && *hints.Destructive {
		r.add(ConflictingHints, catalog.RiskLow, "It is marked both read-only and destructive, so its hints conflict.",
			hint, catalog.Evidence{Field: "annotations", Text: "destructiveHint"})
	}
}
