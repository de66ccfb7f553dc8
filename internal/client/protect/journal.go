package protect

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/text/document"
)

// Records is the folder for backups, and for what it takes to undo. Both hold secrets, so only their owner can read them.
type Records string

// A journal is the record of one config.
type journal struct {
	Config string `json:"config"`
	// Original names the backup from before any entry was protected, and Written is the sum of what was last written.
	// While the config has that sum, nobody else has changed it since Original.
	Original string `json:"original,omitempty"`
	Written  string `json:"written,omitempty"`
	// Entries are by key. They stay after an undo, in case the config is then put back from a backup.
	Entries map[string]record `json:"entries"`

	dir    string
	first  bool // the plan protects a config that has no protected entry yet
	edited bool // the plan makes a change that an undo must keep
}

// A record is what an entry's protected form does not tell of its original.
type record struct {
	NoArgs bool `json:"no_args,omitempty"`
	// Fields are the members of a remote entry that were replaced, as they were written.
	Fields []document.Field `json:"fields,omitempty"`
	// These are sums of the gateway's settings, to tell whether the user has changed them.
	Upstream  string `json:"upstream,omitempty"`
	Headers   string `json:"headers,omitempty"`
	Variables string `json:"variables,omitempty"`
	Env       string `json:"env,omitempty"`
	// Text is what was rewritten. It gives the layout back, if the user has not edited that stretch.
	Text document.Change `json:"text,omitzero"`

	// Shape is the options that the policy was asked for with; see [Options.shape].
	Shape     string `json:"shape,omitempty"`
	Policy    string `json:"policy"`
	PolicySum string `json:"policy_sum,omitempty"` // empty if the file was already there
}

func sum[T string | []byte](data T) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func (r Records) open(config string) (*journal, error) {
	config = realPath(config)
	j := &journal{Config: config, dir: filepath.Join(string(r), sum(config)[:16])}
	data, err := os.ReadFile(j.path())
	if err == nil && json.Unmarshal(data, j) != nil {
		return nil, fmt.Errorf("%s is damaged; the backups beside it hold the earlier states of %s", j.path(), config)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if j.Entries == nil {
		j.Entries = map[string]record{}
	}
	return j, nil
}

// Wrote reports whether [Protect] gave an entry of the config the command that it has.
func (r Records) Wrote(file *clientconfig.File, e clientconfig.Entry) bool {
	j, err := r.open(file.Path)
	if err != nil {
		return false
	}
	written, ok := j.Entries[e.Key()]
	return ok && (j.Written == sum(file.Data) || strings.Contains(written.Text.New, strings.Trim(document.Quote(e.Argv[0]), `"/`)))
}

func (j *journal) path() string { return filepath.Join(j.dir, "journal.json") }

func (j *journal) backUp(data []byte, now time.Time) (string, error) {
	path := filepath.Join(j.dir, now.UTC().Format("20060102T150405Z-")+sum(data)[:6]+"-"+filepath.Base(j.Config))
	return path, atomicfile.Write(path, data)
}

func (j *journal) save(before, after []byte, backup string) error {
	if j.first {
		j.Original = filepath.Base(backup)
	} else if j.edited || sum(before) != j.Written {
		j.Original = ""
	}
	j.Written = sum(after)
	data, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(j.path(), data)
}

// original returns the config as it was before it was protected, if it has had no other change since.
func (j *journal) original(current []byte) ([]byte, bool) {
	if j.Original == "" || sum(current) != j.Written {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(j.dir, j.Original))
	return data, err == nil
}
