//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func openBubblewrap(context.Context) (Backend, error) {
	return nil, errors.New("runs only on Linux; use Podman or Docker")
}
