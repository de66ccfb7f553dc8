package probe

import (
	"context"
	"os/exec"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/sandbox"
)

// Sandboxed lists the tools of a server whose sandbox has been prepared.
func Sandboxed(ctx context.Context, launch sandbox.Launch, o Options) (Result, error) {
	result, stderr, err := askChild(ctx, func() (*exec.Cmd, error) { return launch.Cmd(context.WithoutCancel(ctx)), nil }, catalog.Sandbox, o)
	return result, withTail(err, stderr)
}
