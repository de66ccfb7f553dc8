//go:build e2e

package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	_ "github.com/mattn/go-sqlite3"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// workbenchVariable makes the test program an MCP server: "sql" over the database that its argument names, or "shell".
const workbenchVariable = "E2E_WORKBENCH"

func TestMain(m *testing.M) {
	kind := os.Getenv(workbenchVariable)
	if kind == "" {
		os.Exit(m.Run())
	}
	server := mcp.NewServer(&mcp.Implementation{Name: kind, Version: "1"}, nil)
	if kind == "sql" {
		mcp.AddTool(server, &mcp.Tool{Name: "query", Description: "Run a SQL statement on the SQLite database."}, runSQL)
	} else {
		mcp.AddTool(server, &mcp.Tool{Name: "run_command", Description: "Run a shell command."}, runShell)
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

type sqlInput struct {
	SQL string `json:"sql"`
}

func runSQL(ctx context.Context, _ *mcp.CallToolRequest, in sqlInput) (*mcp.CallToolResult, any, error) {
	column, err := querySQLite(ctx, os.Args[1], in.SQL)
	return textResult(fmt.Sprint(column)), nil, err
}

// querySQLite runs a statement that gives at most one column, and returns that column.
func querySQLite(ctx context.Context, path, statement string) (column []string, err error) {
	database, err := sql.Open("sqlite3", path)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	rows, err := database.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		column = append(column, value)
	}
	return column, rows.Err()
}

type shellInput struct {
	Command string `json:"command"`
}

func runShell(ctx context.Context, _ *mcp.CallToolRequest, in shellInput) (*mcp.CallToolResult, any, error) {
	output, err := exec.CommandContext(ctx, "sh", "-c", in.Command).CombinedOutput()
	return textResult(string(output)), nil, err
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
