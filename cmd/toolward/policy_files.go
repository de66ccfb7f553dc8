package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/policy"
)

// openPolicyInput opens a file that a policy command reads, or standard input for "-".
func openPolicyInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

func readPolicyText(cmd *cobra.Command, path string) ([]byte, error) {
	in, err := openPolicyInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, policy.MaxSize+1))
	if len(data) > policy.MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, policy.MaxSize>>20)
	}
	return data, err
}

func readPolicyFile(cmd *cobra.Command, path string) (*policy.Policy, error) {
	data, err := readPolicyText(cmd, path)
	if err != nil {
		return nil, err
	}
	p, err := policy.Load(data)
	if err == nil {
		return p, nil
	}
	if name := strings.ToLower(path); strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml") {
		err = errors.Join(err, errors.New(`policies are JSON; "toolward policy import" converts Intercept's YAML`))
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

// readPolicyTools reads a file of tool definitions, if a path is given.
func readPolicyTools(cmd *cobra.Command, path string) ([]catalog.Tool, error) {
	if path == "" {
		return nil, nil
	}
	in, err := openPolicyInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return tooldef.Read(in, path)
}

func printPolicyDocument(cmd *cobra.Command, doc *policy.Document) error {
	text, err := doc.Format()
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}
