package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/intercept"
)

func newPolicyImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Convert a policy from Intercept's YAML",
		Long: `Convert a policy from the YAML of PolicyLayer Intercept, and print the result.

A rule that cannot be carried over is an error. Windows slide here, where
Intercept's start again on the minute, hour or day.`,
		Example: "  toolward policy import policy.yaml > policy.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readPolicyText(cmd, args[0])
			if err != nil {
				return err
			}
			doc, err := intercept.Convert(data)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return printPolicyDocument(cmd, doc)
		},
	}
}
