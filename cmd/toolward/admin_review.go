package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/text/plain"
)

func newAdminReviewCommand() *cobra.Command {
	var model modelFlags
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Get a language model's second opinion on the catalog's doubtful tools",
		Long: `Get a language model's second opinion on the catalog's doubtful tools.

Each definition is asked about once, whichever servers have it. Answers are
stored as they come, so a run that stops resumes where it left off.`,
		Example: "  toolward admin review --model llama3.1 --model-url http://127.0.0.1:11434/v1",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return reviewCatalog(cmd, model) },
	}
	model.add(cmd)
	return cmd
}

func reviewCatalog(cmd *cobra.Command, model modelFlags) error {
	second, err := model.open(cmd)
	if err != nil {
		return err
	}
	if second == nil {
		return usageErrorf("give --model and --model-url")
	}
	store, err := openExistingCatalog(cmd)
	if err != nil {
		return err
	}
	defer store.Close()
	ctx := cmd.Context()
	if _, err := store.Regrade(ctx); err != nil {
		return err
	}
	defer second.summarize()
	for stored, err := range store.Definitions(ctx) {
		if err != nil {
			return err
		}
		if stored.Model == model.Model {
			continue
		}
		a := second.review(ctx, stored.Tool, classify.Tool(stored.Tool))
		if a.Model == "" {
			continue
		}
		if err := store.Reassess(ctx, a); err != nil {
			return err
		}
		if a.Category != stored.Category {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s, was %s\n", plain.Line(a.Name), a.Category, stored.Category)
		}
	}
	if failed := second.reviewer.Stats().Failed; failed > 0 {
		return fmt.Errorf("%s got no second opinion", plain.Count(failed, "tool"))
	}
	return nil
}
