// Package protect rewrites a client's config so that its servers start through the gateway, and undoes that.
//
// [Protect] and [Undo] only make a [Plan]. Nothing is written until it is applied.
package protect

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/text/document"
)

// A Plan is what would happen to one config.
type Plan struct {
	File  *clientconfig.File
	Steps []Step

	data     []byte // the config as it will be
	journal  *journal
	create   map[string][]byte // policies and lists of tools, by path
	obsolete []string
	// stored is what sandboxed servers wrote, in the stores of dataFolders.
	stored      []storedFile
	dataFolders []string
}

// A Step is what happens to one entry. It holds no secret.
type Step struct {
	Name string
	// Diff shows the change. It is empty if the entry stays as it is.
	Diff string
	// Refusal says why the entry cannot be changed as asked.
	Refusal string
	Notes   []string
}

func newPlan(file *clientconfig.File, records Records) (*Plan, error) {
	if file.Err != nil {
		return nil, fmt.Errorf("%s was left alone: %w", file.Path, file.Err)
	}
	j, err := records.open(file.Path)
	if err != nil {
		return nil, err
	}
	return &Plan{File: file, data: file.Data, journal: j, create: map[string][]byte{}}, nil
}

// Changes counts the entries that the plan changes, and those that it refuses to.
func (p *Plan) Changes() (changed, refused int) {
	for _, step := range p.Steps {
		if step.Diff != "" {
			changed++
		} else if step.Refusal != "" {
			refused++
		}
	}
	return changed, refused
}

var errNotAsIntended = errors.New("it would not read back as intended; look for a key that is written twice")

// edit changes one entry, all or nothing, and returns the entry as a client will then read it.
func (p *Plan) edit(e clientconfig.Entry, change func(*document.Document) error, check func(clientconfig.Entry) bool) (clientconfig.Entry, error) {
	file := clientconfig.Read(p.File.Location, bytes.NewReader(p.data))
	if file.Err != nil {
		return e, file.Err
	}
	if err := change(file.Document); err != nil {
		return e, err
	}
	data, err := file.Document.Bytes()
	if err != nil {
		return e, err
	}
	entries := clientconfig.Read(p.File.Location, bytes.NewReader(data)).Entries
	i := slices.IndexFunc(entries, func(other clientconfig.Entry) bool { return slices.Equal(other.Path, e.Path) })
	if len(entries) != len(p.File.Entries) || i < 0 || entries[i].Fault != "" || !check(entries[i]) {
		return e, errNotAsIntended
	}
	p.data = data
	return entries[i], nil
}

// Apply carries the plan out and returns the path of the backup. The config is written last,
// so that after a failure it is as it was, and only if nobody has changed it meanwhile.
func (p *Plan) Apply(now time.Time) (backup string, err error) {
	if changed, _ := p.Changes(); changed == 0 {
		return "", nil
	}
	if err := errors.Join(p.Writable(), p.unchanged()); err != nil {
		return "", err
	}
	if backup, err = p.journal.backUp(p.File.Data, now); err != nil {
		return "", err
	}
	for path, data := range p.create {
		if err := atomicfile.Write(path, data); err != nil {
			return "", err
		}
	}
	if err := errors.Join(p.journal.save(p.File.Data, p.data, backup), p.unchanged()); err != nil {
		return "", err
	}
	for _, file := range p.stored {
		if err := file.store.HandBack(file.path); err != nil {
			return "", fmt.Errorf("move a server's data out of %s: %w", file.store, err)
		}
	}
	if err := atomicfile.Write(p.File.Path, p.data); err != nil {
		return "", err
	}
	for _, path := range p.obsolete {
		_ = os.Remove(path) // nothing refers to it any more
	}
	return backup, nil
}

// Writable fails if the config is read-only.
func (p *Plan) Writable() error {
	if info, err := os.Stat(p.File.Path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only, and was left alone", p.File.Path)
	}
	return nil
}

func (p *Plan) unchanged() error {
	current, err := os.ReadFile(p.File.Path)
	if err == nil && !bytes.Equal(current, p.File.Data) {
		return fmt.Errorf("%s changed meanwhile, and was left alone; quit its client and try again", p.File.Path)
	}
	return err
}
