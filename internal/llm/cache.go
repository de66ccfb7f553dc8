package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/toolward/toolward/catalog"
)

// A cache keeps each valid answer in a file, so that a run that was cut short resumes at no cost.
type cache struct {
	dir   string
	scope string // all but the definition that an answer depends on
}

func (c cache) path(digest catalog.Digest) string {
	sum := sha256.Sum256([]byte(c.scope + "\n" + string(digest)))
	name := hex.EncodeToString(sum[:])
	return filepath.Join(c.dir, name[:2], name[2:]+".json")
}

// get returns nothing for an answer that is absent or cannot be read.
func (c cache) get(digest catalog.Digest) string {
	if c.dir == "" {
		return ""
	}
	reply, _ := os.ReadFile(c.path(digest))
	return string(reply)
}

// put need not be atomic: half an answer does not parse, and is asked for again.
func (c cache) put(digest catalog.Digest, reply string) error {
	if c.dir == "" {
		return nil
	}
	path := c.path(digest)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(reply), 0o600)); err != nil {
		return fmt.Errorf("cache its answer: %w", err)
	}
	return nil
}
