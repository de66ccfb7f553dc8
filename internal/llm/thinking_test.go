package llm

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

// A thinker thinks for 1,000 tokens unless it is told not to and obeys. Like Ollama, it reads no limit but max_tokens.
type thinker struct {
	obeys   bool
	refuses string // a member of the request
}

func TestAThinkingModelAnswersAndIsCapped(t *testing.T) {
	for name, c := range map[string]struct {
		thinker
		flag     bool
		requests int // for two tools
	}{
		"it can stop thinking":        {thinker{obeys: true}, false, 3},
		"it always thinks":            {thinker{}, false, 3},
		"it refuses an effort":        {thinker{refuses: "reasoning_effort"}, false, 4},
		"with the flag":               {thinker{}, true, 2},
		"with the flag, as at OpenAI": {thinker{refuses: "max_tokens"}, true, 3},
	} {
		var e *endpoint
		e = serve(t, func(w http.ResponseWriter, r *http.Request) {
			body := e.requests[e.calls()-1]
			var request struct {
				Limit      int    `json:"max_tokens"`
				OtherLimit int    `json:"max_completion_tokens"`
				Effort     string `json:"reasoning_effort"`
			}
			err := json.Unmarshal([]byte(body), &request)
			if c.refuses == "max_tokens" {
				request.Limit = request.OtherLimit
			}
			switch {
			case err != nil || request.Limit == 0 || request.Limit > reasoningTokens:
				t.Errorf("%s: no cap in %s", name, body)
			case c.refuses != "" && strings.Contains(body, `"`+c.refuses+`"`):
				respond(400, `{"error":{"message":"Unsupported parameter: `+c.refuses+`"}}`)(w, r)
			case request.Limit < 1000 && (!c.obeys || request.Effort != "none"):
				completes("", "length")(w, r)
			default:
				judges(w, r)
			}
		})
		reviewer := e.reviewer(t, Config{Reasoning: c.flag})
		for _, tool := range []string{"sweep", "sweep_more"} {
			if a, err := review(t, reviewer, tool); err != nil || a.Category != catalog.Destructive {
				t.Errorf("%s: got %s, %v", name, a.Category, err)
			}
		}
		if e.calls() != c.requests {
			t.Errorf("%s: %d requests, want %d", name, e.calls(), c.requests)
		}
	}
}
