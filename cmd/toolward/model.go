package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/llm"
	"github.com/toolward/toolward/internal/text/plain"
)

// modelFlags configure a language model's second opinion.
type modelFlags struct{ llm.Config }

func (m *modelFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&m.Model, "model", "", "`name` of a language model to ask about doubtful tools")
	f.StringVar(&m.URL, "model-url", "", "base `URL` of its OpenAI-compatible API")
	f.StringVar(&m.Key, "model-key", "", "its API `key`; safer in TOOLWARD_MODEL_KEY")
	f.BoolVar(&m.All, "model-all", false, "ask about every tool, not only the doubtful")
	f.IntVar(&m.Budget, "model-budget", 200_000, "most `tokens` to spend in this run; 0 is no limit")
	f.DurationVar(&m.Timeout, "model-timeout", 2*time.Minute, "longest wait for one answer")
	f.StringVar(&m.CacheDir, "model-cache", "", "`folder` for its answers (default: in your cache directory)")
	f.BoolVar(&m.Reasoning, "model-reasoning", false, "the model thinks first: allow it more tokens, and send no temperature")
}

// open returns nil if no model is configured.
func (m *modelFlags) open(cmd *cobra.Command) (*secondOpinion, error) {
	switch {
	case m.Model == "" && m.URL == "" && !m.All:
		return nil, nil
	case m.Model == "" || m.URL == "":
		return nil, usageErrorf("a second opinion needs both --model and --model-url")
	case m.Budget < 0 || m.Timeout <= 0:
		return nil, usageErrorf("--model-budget cannot be negative, and --model-timeout must be positive")
	}
	config := m.Config
	if config.CacheDir == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("find a folder for the model's answers (--model-cache names one): %w", err)
		}
		config.CacheDir = filepath.Join(dir, "toolward", "opinions")
	}
	reviewer, err := llm.New(config)
	if err != nil {
		return nil, usageErrorf("--model-url: %w", err)
	}
	return &secondOpinion{reviewer: reviewer, log: cmd.ErrOrStderr()}, nil
}

// A secondOpinion reports a reviewer's failures instead of returning them. A nil one does nothing.
type secondOpinion struct {
	reviewer *llm.Reviewer
	log      io.Writer
	stopped  error
}

func (s *secondOpinion) review(ctx context.Context, t catalog.Tool, offline catalog.Assessment) catalog.Assessment {
	if s == nil {
		return offline
	}
	a, err := s.reviewer.Review(ctx, t, offline)
	if errors.Is(err, llm.ErrBudget) || errors.Is(err, llm.ErrUnavailable) {
		s.stopped = err
	} else if err != nil && ctx.Err() == nil {
		fmt.Fprintf(s.log, "No second opinion on %s: %s\n", plain.Clip(plain.Line(t.Name), 80), plain.Line(err.Error()))
	}
	return a
}

func (s *secondOpinion) summarize() {
	if s == nil {
		return
	}
	stats := s.reviewer.Stats()
	fmt.Fprintf(s.log, "Second opinions: %d new, %d cached, %d failed; %s changed; %s spent.\n",
		stats.Asked, stats.Cached, stats.Failed, plain.Count(stats.Changed, "label"), plain.Count(stats.Tokens, "token"))
	if s.stopped != nil {
		fmt.Fprintf(s.log, "Stopped asking, with %s left: %s. Run the command again to resume.\n", plain.Count(stats.Skipped, "tool"), plain.Line(s.stopped.Error()))
	}
}
