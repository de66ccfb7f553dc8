package team

import (
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/review"
)

// A WithheldText is a server's instructions, prompt or resource that gateways keep from agents until a person accepts it.
type WithheldText struct {
	Kind     review.Kind    `json:"kind"`
	Name     string         `json:"name,omitempty"`
	Digest   catalog.Digest `json:"digest"`
	Withheld string         `json:"withheld"` // why
	Diff     string         `json:"diff"`
}

// WithheldTexts describes the first withheld texts among a server's records, up to limit.
func WithheldTexts(records []review.Record, limit int) (texts []WithheldText) {
	for _, r := range records {
		if r.Objection == "" || r.Kind == review.KindTool || len(texts) == limit {
			continue
		}
		var before string
		if r.Was != nil {
			before = indent(r.Was.Raw)
		}
		texts = append(texts, WithheldText{r.Kind, r.Name, r.Digest, r.Objection, Diff(before, indent(r.Raw))})
	}
	return texts
}

// ReviewAdvice tells a person where to accept what is withheld. The site is the console's URL, without its path.
func ReviewAdvice(site, organization, server string) string {
	return fmt.Sprintf("A policy manager can see the change, and accept it, in the console at %s/console/orgs/%s/servers/%s", site, organization, server)
}
