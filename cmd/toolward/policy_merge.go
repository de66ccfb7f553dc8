package main

import (
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/policy"
)

func newPolicyMergeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "merge FILE...",
		Short: "Combine policies for one server; the stricter rule wins",
		Long: `Combine policies for one server, and print the result.

A tool that any of them names keeps every rule that any of them has for it, and
the stricter rule wins. A policy that only leaves a tool out by its default does
not veto it, so the policies of several tool pages allow each of those tools.`,
		Example: "  toolward policy merge search.json create_issue.json > policy.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var docs []*policy.Document
			for _, path := range paths {
				p, err := readPolicyFile(cmd, path)
				if err != nil {
					return err
				}
				docs = append(docs, p.Document())
			}
			merged, err := policy.Merge(docs...)
			if err != nil {
				return err
			}
			return printPolicyDocument(cmd, merged)
		},
	}
}
