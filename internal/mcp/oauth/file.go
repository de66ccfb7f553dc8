package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/netguard"
)

// A FileStore keeps one server's credentials in a file that only its owner can read.
type FileStore struct{ path string }

// NewFileStore returns the store, in dir, for the server at an address. Nothing is created until it is needed.
func NewFileStore(dir, address string) FileStore {
	if u, err := url.Parse(address); err == nil {
		address = netguard.Origin(u) + strings.TrimRight(u.EscapedPath(), "/")
	}
	sum := sha256.Sum256([]byte(address))
	return FileStore{filepath.Join(dir, fmt.Sprintf("%x.json", sum[:16]))}
}

// Path returns the name of the file.
func (s FileStore) Path() string { return s.path }

// Load implements [Store].
func (s FileStore) Load(context.Context) (Credentials, error) {
	var c Credentials
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, fmt.Errorf("read the saved login: %w", err)
	}
	if json.Unmarshal(data, &c) != nil {
		return Credentials{}, fmt.Errorf("%w: %s is damaged", ErrLoginNeeded, s.path)
	}
	return c, nil
}

// Save implements [Store]. A reader sees the old credentials or the new, never a part.
func (s FileStore) Save(_ context.Context, c Credentials) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	// A replaced file keeps its permissions, so any that were widened are narrowed first.
	if err := os.Chmod(s.path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(s.path, data)
}

// Remove forgets the credentials. It returns an error that wraps fs.ErrNotExist if there were none.
func (s FileStore) Remove() error { return os.Remove(s.path) }

// Lock implements [Store]. The system releases the lock of a process that dies.
func (s FileStore) Lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	type outcome struct {
		unlock func()
		err    error
	}
	taken := make(chan outcome)
	go func() {
		unlock, err := lockedfile.MutexAt(s.path + ".lock").Lock()
		select {
		case taken <- outcome{unlock, err}:
		case <-ctx.Done():
			if err == nil {
				unlock()
			}
		}
	}()
	select {
	case o := <-taken:
		return o.unlock, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
