package judge

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

// companyWeight is what a flag's score gains if all the server's other tools of the same category have the flag.
const companyWeight = 2

// AssessServer judges the tools of one server. A doubtful `untrusted` or `outbound` is settled by the server's other tools:
// "get_item" returns outsiders' text if the reads beside it do. Company only adds flags, so that none can be hidden among harmless tools.
func AssessServer(m *model.Model, tools []catalog.Tool) []catalog.Assessment {
	type tally struct {
		tools   int
		flagged [len(model.Flags)]int
	}
	assessments, scores := make([]catalog.Assessment, len(tools)), make([]model.Scores, len(tools))
	tallies := map[catalog.Category]tally{}
	for i, t := range tools {
		assessments[i], scores[i] = assess(m, t)
		sum := tallies[assessments[i].Category]
		sum.tools++
		for f, flag := range model.Flags {
			if assessments[i].Has(flag) {
				sum.flagged[f]++
			}
		}
		tallies[assessments[i].Category] = sum
	}
	for i := range assessments {
		a := &assessments[i]
		sum := tallies[a.Category]
		for f, flag := range model.Flags {
			says, shared := sharedFlags[flag]
			if shared && !a.Has(flag) && scores[i][model.Categories+f] > -companyWeight*float64(sum.flagged[f])/float64(sum.tools) {
				a.Flags = slices.DeleteFunc(catalog.Flags(), func(other catalog.Flag) bool { return other != flag && !a.Has(other) })
				a.Reason += " Like the server's similar tools, it probably " + says + "."
			}
		}
	}
	return assessments
}

var sharedFlags = map[catalog.Flag]string{
	catalog.Untrusted: "returns text that outsiders can write",
	catalog.Outbound:  "can carry data to a party that the caller picks",
}
