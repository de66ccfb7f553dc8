package gateway

import (
	"errors"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// withheldTools returns why each of the tools that a policy lists must not reach the agent, by digest.
// A pinned definition needs no review: pinning it has accepted it.
func (s *server) withheldTools(p *policy.Policy, tools []*definition) map[catalog.Digest]string {
	unpinned := make([]review.Definition, 0, 1)
	for _, def := range tools {
		if p.Lists(def.name, "") {
			unpinned = append(unpinned, review.OfTool(def.Tool()))
		}
	}
	return s.Reviewer.Withheld(unpinned...)
}

// shownTexts returns those of the texts that may reach the agent, as the server wrote them.
func (c *call) shownTexts(kind catalog.TextKind, written [][]byte) (shown [][]byte) {
	texts, unpinned := make([]catalog.Text, len(written)), []review.Definition(nil)
	for i, raw := range written {
		text, err := catalog.ParseText(kind, raw)
		if err == nil && !c.Policy.Shows(text) {
			err = errors.New(text.Label() + ": the policy pins other words")
		}
		if err != nil {
			c.upstream.log.Warn("a text of the server's is withheld", "reason", plain.Line(clip(err.Error())))
		} else if texts[i] = text; c.Policy.Shows(catalog.Text{Kind: kind, Name: text.Name}) {
			unpinned = append(unpinned, review.OfText(text))
		}
	}
	withheld := c.upstream.Reviewer.Withheld(unpinned...)
	for i, text := range texts {
		if c.Observe || text.Digest != "" && withheld[text.Digest] == "" {
			shown = append(shown, written[i])
		}
	}
	return shown
}

// reviewInstructions takes the server's instructions out of a result, if they are withheld.
func (c *call) reviewInstructions(result []byte) ([]byte, error) {
	var instructions []byte
	if err := rawjson.Pick(result, rawjson.Into("instructions", &instructions)); err != nil {
		return nil, err
	}
	if rawjson.IsNull(instructions) || len(c.shownTexts(catalog.Instructions, [][]byte{instructions})) > 0 {
		return result, nil
	}
	return rawjson.Without(result, "instructions"), nil
}
