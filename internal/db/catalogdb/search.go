package catalogdb

import "context"

// index brings the search index from one state of a server to the next.
// Either may be unlisted, and stored also holds former tools, which are unlisted.
func (w *writer) index(ctx context.Context, stored, next state) error {
	return nil
}
