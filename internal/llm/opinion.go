package llm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

var flags = []catalog.Flag{catalog.Secrets, catalog.Untrusted, catalog.Outbound}

// An opinion is a model's answer, checked. It holds none of the model's own
// words, which a hostile definition could dictate.
type opinion struct {
	category catalog.Category
	flags    []catalog.Flag
	evidence catalog.Evidence
}

func parseOpinion(reply string, t catalog.Tool) (o opinion, err error) {
	// Endpoints that ignore the schema tend to put thoughts before the answer, or a code fence around it.
	if _, after, thought := strings.Cut(reply, "</think>"); thought {
		reply = after
	}
	reply = strings.TrimPrefix(strings.Trim(reply, "` \r\n"), "json")
	var answer struct {
		Category, Evidence string
		Flags              []catalog.Flag
	}
	if err := json.Unmarshal([]byte(reply), &answer); err != nil {
		return o, fmt.Errorf("the model's answer is not the JSON that was asked for: %w", err)
	}
	o.category, err = catalog.ParseCategory(plain.Clip(answer.Category, 40))
	if err != nil {
		return o, fmt.Errorf("the model's answer has an %w", err)
	}
	if i := slices.IndexFunc(answer.Flags, func(f catalog.Flag) bool { return !slices.Contains(flags, f) }); i >= 0 {
		return o, fmt.Errorf("the model's answer has an unknown flag %q", plain.Clip(string(answer.Flags[i]), 40))
	}
	o.flags = answer.Flags
	o.evidence = locate(strings.TrimSpace(answer.Evidence), t)
	if o.evidence.Field == "" && o.category != catalog.Other {
		return o, fmt.Errorf("the model's evidence %q is not in the definition", plain.Clip(answer.Evidence, 80))
	}
	return o, nil
}

// locate finds the field that holds text. A letter or two would be found anywhere, and so is not evidence.
func locate(text string, t catalog.Tool) catalog.Evidence {
	if len(text) < 3 && text != t.Name || !utf8.ValidString(text) {
		return catalog.Evidence{}
	}
	fields := []catalog.Evidence{{Field: "description", Text: t.Description}, {Field: "name", Text: t.Name}, {Field: "title", Text: t.Title}}
	for _, p := range t.Parameters() {
		for _, s := range append([]string{p.Name, p.Description}, p.Enum...) {
			fields = append(fields, catalog.Evidence{Field: "inputSchema", Text: s})
		}
	}
	for _, f := range fields {
		if strings.Contains(f.Text, text) {
			return catalog.Evidence{Field: f.Field, Text: text}
		}
	}
	return catalog.Evidence{}
}

// split is the confidence of a category on which the two judges disagree. It is not calibrated.
const split = 0.5

var effects = map[catalog.Category]string{
	catalog.Financial:   "can move or commit money",
	catalog.Destructive: "can delete or discard something",
	catalog.Execute:     "can run something or set it running",
	catalog.Write:       "can create or change data",
	catalog.Read:        "changes nothing",
}

// weigh combines the two judgements. Findings and signals always stand, and flags are only added.
func weigh(offline catalog.Assessment, o opinion, model string) catalog.Assessment {
	a := offline
	a.Model = model
	a.Flags = slices.DeleteFunc(slices.Clone(flags), func(f catalog.Flag) bool { return !offline.Has(f) && !slices.Contains(o.flags, f) })
	if prevails(o.category, offline) {
		a.Category, a.Confidence, a.Evidence = o.category, split, []catalog.Evidence{o.evidence}
		a.Reason = fmt.Sprintf("A language model judges that it %s, citing “%s”. The built-in classifier had called it %s.",
			effects[o.category], plain.Clip(plain.Line(o.evidence.Text), 120), offline.Category)
	}
	a.Risk = a.DerivedRisk()
	return a
}

// prevails reports whether the model's category replaces the offline one. A worse one always does.
// A milder one does only for a doubtful tool that is neither dangerous nor suspect.
func prevails(c catalog.Category, offline catalog.Assessment) bool {
	order := catalog.Categories()
	switch {
	case c == offline.Category || c == catalog.Other:
		return false
	case offline.Category == catalog.Other:
		return c.Dangerous() || len(offline.Findings) == 0
	case slices.Index(order, c) < slices.Index(order, offline.Category):
		return true
	}
	return !offline.Category.Dangerous() && offline.Confidence < LowConfidence && len(offline.Findings) == 0
}
