package main

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/index/catalogmcp"
)

func newMCPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the catalog as an MCP server, so that an agent can check others before it connects",
		Long: `Offer the catalog as an MCP server on standard input and output, so that an agent can check others before it connects.

Its tools are lookup_server, search_catalog, check_tool and get_policy. They only read the local catalog.`,
		Example: `  In a client's config: {"mcpServers": {"toolward": {"command": "toolward", "args": ["mcp"]}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A client may start this before the first crawl has made the default catalog.
			if err := requireDatabase(cmd); err != nil && cmd.Flag("db").Value.String() != "" {
				return err
			}
			store, err := openCatalog(cmd)
			if err != nil {
				return err
			}
			defer store.Close()
			if stats, err := store.Stats(cmd.Context()); err == nil && stats.Servers == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), `The catalog is empty, so lookups will find nothing. Fill it with "toolward crawl".`)
			}
			if err := catalogmcp.New(store).Run(cmd.Context(), &mcp.StdioTransport{}); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
}
