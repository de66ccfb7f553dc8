package judge

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

// companyWeight is what the score for `untrusted` gains if all the server's tools of the same category have that flag.
const companyWeight = 2

// AssessServer judges the tools of one server. The other tools settle a doubtful `untrusted`: "get_item" returns
// outsiders' text if the reads beside it do. They only ever add the flag, so that it cannot be hidden among harmless tools.
func AssessServer(m *model.Model, tools []catalog.Tool) []catalog.Assessment {
	output := model.Categories + slices.Index(model.Flags[:], catalog.Untrusted)
	assessments, scores := make([]catalog.Assessment, len(tools)), make([]model.Scores, len(tools))
	all, flagged := map[catalog.Category]float64{}, map[catalog.Category]float64{}
	for i, t := range tools {
		assessments[i], scores[i] = assess(m, t)
		all[assessments[i].Category]++
		if assessments[i].Has(catalog.Untrusted) {
			flagged[assessments[i].Category]++
		}
	}
	for i := range assessments {
		a := &assessments[i]
		if !a.Has(catalog.Untrusted) && scores[i][output] > -companyWeight*flagged[a.Category]/all[a.Category] {
			a.Flags = slices.DeleteFunc(catalog.Flags(), func(f catalog.Flag) bool { return f != catalog.Untrusted && !a.Has(f) })
			a.Reason += " Like the server's similar tools, it probably returns text that outsiders can write."
		}
	}
	return assessments
}
