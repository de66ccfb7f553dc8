// Package mirror defines the form in which one Toolward passes its records to another,
// and how far such a record counts beside what was read here. It does no I/O.
package mirror

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
)

// Format is the version of an export and of a page of the feed. It rises only
// if an older reader would misread them, and so not for a new member.
const Format = 1

// A Header is the first line of an export. A [Copy] is on each later line, and an [End] on the last.
type Header struct {
	Format int       `json:"toolward_export"`
	Site   string    `json:"site"`   // the host that it was asked of
	Cursor string    `json:"cursor"` // where to follow the feed from
	Time   time.Time `json:"time"`
}

// An End tells a whole export from one that was cut between two lines.
type End struct {
	Records *int `json:"end_of_records"`
}

// Copies are the present records of the servers on a page of the feed.
type Copies struct {
	Format  int    `json:"format"`
	Records []Copy `json:"records"`
}

// CheckFormat refuses a version that this program does not know.
func CheckFormat(version int) error {
	if version != Format {
		return fmt.Errorf("it is in format %d, and this Toolward reads format %d; upgrade the older of the two", version, Format)
	}
	return nil
}

// A Copy is the facts of one record. It has no assessments: whoever takes it draws their own.
type Copy struct {
	Slug string `json:"slug"`
	catalog.Server
	// Snapshot is nil if the tools are unknown.
	Snapshot  *catalog.Snapshot                    `json:"snapshot,omitempty"`
	Overrides map[catalog.Digest]*catalog.Override `json:"overrides,omitempty"`
	// Artifacts are the packages, images and addresses that it names, by their keys.
	Artifacts map[string]Artifact `json:"artifacts"`

	// Digest is that of the line that it was read from.
	Digest string `json:"-"`
}

// An Artifact says what a record is worth as the answer to a lookup of one package, image or address.
type Artifact struct {
	Hold      identity.Hold `json:"hold"`
	Tools     bool          `json:"tools,omitempty"`     // the snapshot was read from it, or listed for it
	Described bool          `json:"described,omitempty"` // the facts are about it
}

// A Batch is what a mirror has sent, to be stored in one transaction.
type Batch struct {
	From    string // the mirror's name
	Copies  []Copy
	Removed []string          // slugs
	Merged  map[string]string // for some of those, the slug that it joined
	// Load orders the mirror's exports. With Sweep, one has ended, and whatever it lacked is removed.
	Load  int64
	Sweep bool
}

// maxFacts is the most bytes of a record without its snapshot. Lists load those without weighing them.
const maxFacts = 1 << 20

var slugForm = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,119}$`)

// Parse reads a [Copy], or a [catalog.Record] as the plain export has it, and marks it as the word of a mirror.
func Parse(line []byte, from string) (Copy, error) {
	var row struct {
		Copy
		plainRecord
	}
	if err := json.Unmarshal(line, &row); err != nil {
		return Copy{}, err
	}
	c := row.Copy
	if c.Artifacts == nil {
		row.complete(&c)
	}
	if err := c.check(len(line)); err != nil {
		return Copy{}, fmt.Errorf("%.120q: %w", c.Slug, err)
	}
	c.Identity.Via = append(c.Identity.Via, from)
	if c.Snapshot != nil {
		c.Snapshot.Via = append(c.Snapshot.Via, from)
	}
	for _, o := range c.Overrides {
		if o.By == "" {
			o.By = from
		}
	}
	sum := sha256.Sum256(line)
	c.Digest = hex.EncodeToString(sum[:16])
	return c, nil
}

func (c Copy) check(size int) error {
	switch s := c.Snapshot; {
	case !slugForm.MatchString(c.Slug):
		return errors.New(`it has no usable "slug"`)
	case c.ID == "" || len(c.Sources) == 0:
		return errors.New(`it has no "id" or no "sources"`)
	case !slices.Contains([]catalog.Posture{"", catalog.AuthUnknown, catalog.AuthNone, catalog.AuthAPIKey, catalog.AuthOAuth}, c.Auth.Posture):
		return errors.New("its kind of authentication is unknown")
	case slices.ContainsFunc(c.Advisories, func(a catalog.Advisory) bool { return !slices.Contains(catalog.Risks(), a.Severity) }):
		return errors.New("an advisory has an unknown severity")
	case s != nil && (s.Method.Strength() == 0 || s.Time.IsZero() || s.Time.UTC().Year() > 9999 || s.Time.UTC().Year() < 1):
		return errors.New("it does not say how and when its tools were obtained")
	case s != nil && (len(s.Tools) == 0 && !s.Complete || slices.ContainsFunc(s.Tools, func(t catalog.Tool) bool { return t.Raw == nil })):
		return errors.New("its tools are missing")
	}
	for _, o := range c.Overrides {
		if o == nil || !slices.Contains(catalog.Categories(), o.Category) {
			return errors.New("an override has an unknown category")
		}
	}
	if size > maxFacts {
		if facts, err := json.Marshal(c.WithoutTools()); err != nil || len(facts) > maxFacts {
			return errors.New("it is larger than 1 MiB without its tools")
		}
	}
	return nil
}

// WithoutTools returns c with only the sighting of its snapshot.
func (c Copy) WithoutTools() Copy {
	if c.Snapshot != nil {
		c.Snapshot = &catalog.Snapshot{Sighting: c.Snapshot.Sighting}
	}
	return c
}

// maxHops is how many mirrors a record may pass through. Two sites that mirror each other
// would otherwise hand a record to and fro for ever, after its origin has withdrawn it.
const maxHops = 8

// TooFar reports whether a record has come through more mirrors than are believed.
func (c Copy) TooFar() bool {
	return len(c.Identity.Via) > maxHops || c.Snapshot != nil && len(c.Snapshot.Via) > maxHops
}
