// Package llm asks a language model for a second opinion on a tool, through any
// OpenAI-compatible endpoint. The definition is untrusted input to that model,
// so its answer is checked, and is trusted more to raise a risk than to lower one.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/toolward/toolward/catalog"
)

// LowConfidence is the offline confidence below which a tool is worth a second opinion.
const LowConfidence = 0.8

// maxOutages is how many tools in a row may find the endpoint failing before no more are asked about.
const maxOutages = 3

// Errors after which a [Reviewer] answers only from its cache.
var (
	ErrBudget      = errors.New("the token budget is spent")
	ErrUnavailable = errors.New("the model is unavailable")
)

// Config says which model to ask, and how.
type Config struct {
	URL   string // of the API, ending in /v1
	Model string
	Key   string

	All      bool          // ask about every tool, not only the doubtful
	Budget   int           // tokens; 0 is no limit
	Timeout  time.Duration // of one request
	CacheDir string        // empty for no cache

	// Reasoning is for models that refuse a temperature, and need room to think.
	Reasoning bool
}

// Stats count what a [Reviewer] has done.
type Stats struct {
	Asked, Cached, Failed, Skipped int
	Changed                        int // categories
	Tokens                         int
}

// A Reviewer gets second opinions, one at a time. It is not safe for concurrent use.
type Reviewer struct {
	config  Config
	client  *openai.Client
	cache   cache
	sleep   func(context.Context, time.Duration) error
	stats   Stats
	habits  habits
	outages int
	stopped error
}

// New checks the configuration. It makes no request.
func New(config Config) (*Reviewer, error) {
	u, err := url.Parse(config.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the model's URL must look like http://127.0.0.1:11434/v1")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if u.Path == "" {
		u.Path = "/v1"
	}
	api := openai.DefaultConfig(config.Key)
	api.BaseURL = u.String()
	api.HTTPClient = cappedClient{&http.Client{
		Timeout:       cmp.Or(config.Timeout, time.Minute),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return &Reviewer{
		config: config,
		client: openai.NewClientWithConfig(api),
		cache:  cache{dir: config.CacheDir, scope: api.BaseURL + "\n" + config.Model + "\n" + instructions},
		sleep:  sleep,
	}, nil
}

// Review weighs the model's opinion of a tool against the offline assessment.
// If the tool needs no opinion, or on any error, it returns offline as it is.
func (r *Reviewer) Review(ctx context.Context, t catalog.Tool, offline catalog.Assessment) (catalog.Assessment, error) {
	if !r.config.All && offline.Confidence >= LowConfidence && offline.Category != catalog.Other {
		return offline, nil
	}
	o, err := r.opinion(ctx, t)
	if err != nil {
		return offline, err
	}
	a := weigh(offline, o, r.config.Model)
	if a.Category != offline.Category {
		r.stats.Changed++
	}
	return a, nil
}

// Stats returns the counts so far.
func (r *Reviewer) Stats() Stats { return r.stats }

func (r *Reviewer) opinion(ctx context.Context, t catalog.Tool) (opinion, error) {
	if o, err := parseOpinion(r.cache.get(t.Digest), t); err == nil {
		r.stats.Cached++
		return o, nil
	}
	if r.stopped != nil {
		r.stats.Skipped++
		return opinion{}, r.stopped
	}
	reply, err := r.ask(ctx, t)
	var o opinion
	if err == nil {
		o, err = parseOpinion(reply, t)
	}
	switch {
	case errors.Is(err, ErrBudget):
		r.stats.Skipped++
		r.stopped = err
	case err != nil:
		r.stats.Failed++
	default:
		r.stats.Asked++
		if err = r.cache.put(t.Digest, reply); err != nil {
			// Going on would pay for answers that cannot be kept.
			r.stopped = fmt.Errorf("%w: %w", ErrUnavailable, err)
			return o, nil
		}
	}
	return o, err
}
