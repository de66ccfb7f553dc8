//go:build !cgo

package syntax

import (
	"context"
	"errors"
)

// parseTree is here so that the rest of the program can be vetted for a system whose C compiler is not at hand.
func parseTree(context.Context, *File, string) (*tree, error) {
	return nil, errors.New("this program was built without its parsers; build it with CGO_ENABLED=1 and a C compiler")
}
