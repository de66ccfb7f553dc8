package gateway

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/policy"
)

// policyPollPeriod is how often a policy file is read. Reading, unlike watching,
// sees renames, swapped links and network file systems all alike.
const policyPollPeriod = 250 * time.Millisecond

// A PolicyFile is the last good policy that a file has held.
type PolicyFile struct {
	path    string
	current atomic.Pointer[policy.Policy]

	mu   sync.Mutex
	text []byte
}

// OpenPolicyFile loads the policy at path.
func OpenPolicyFile(path string) (*PolicyFile, error) {
	f := &PolicyFile{path: path}
	_, err := f.reload()
	return f, err
}

// Policy returns the policy in force.
func (f *PolicyFile) Policy() *policy.Policy { return f.current.Load() }

// Watch reloads the file whenever it changes, and then calls changed, until ctx ends.
func (f *PolicyFile) Watch(ctx context.Context, log *slog.Logger, changed func(context.Context)) {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return // a pipe can be read only once
	}
	ticks := time.NewTicker(policyPollPeriod)
	defer ticks.Stop()
	for complaint := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		switch loaded, err := f.reload(); {
		case err != nil && err.Error() != complaint:
			complaint = err.Error()
			log.Error("the policy was not reloaded, and the last good one stays in force", "error", complaint)
		case loaded:
			complaint = ""
			log.Info("reloaded the policy", "digest", f.Policy().Digest())
			changed(ctx)
		}
	}
}

// Edit rewrites the file, and puts the result in force at once. Edits of one PolicyFile take turns.
func (f *PolicyFile) Edit(rewrite func(path string) error) error {
	f.mu.Lock()
	err := rewrite(f.path)
	f.mu.Unlock()
	if err == nil {
		_, err = f.reload()
	}
	return err
}

func (f *PolicyFile) reload() (loaded bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := os.ReadFile(f.path)
	if err != nil {
		return false, fmt.Errorf("read the policy: %w", err)
	}
	if f.text != nil && bytes.Equal(text, f.text) {
		return false, nil
	}
	f.text = text
	p, err := policy.Load(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", f.path, err)
	}
	f.current.Store(p)
	return true, nil
}
