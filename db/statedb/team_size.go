package statedb

import "context"

// ToolsSize returns how many bytes [Teams.Tools] would load, without loading them.
func (t *Teams) ToolsSize(ctx context.Context, server string) (size int64, err error) {
	err = t.q.QueryRow(ctx, "SELECT COALESCE(MAX(octet_length(live) + octet_length(accepted)), 0) FROM team_tools WHERE server = $1", server).Scan(&size)
	return size, err
}
