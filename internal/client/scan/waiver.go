package scan

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/text/document"
)

// The limits of a file of waivers.
const (
	maxWaiverFile = 4 << 20
	maxWaiverDays = 366
)

// ServerRisk is what a waiver names to accept the risk of a server's tools, or that they are not known. It is no finding.
const ServerRisk RuleID = "server-risk"

// A Waiver accepts one finding, exactly as it was, until a day has passed.
type Waiver struct {
	Finding RuleID `json:"finding"`
	Config  string `json:"config"` // from the folder of the waivers
	Server  string `json:"server"`
	Reason  string `json:"reason"`
	Expires string `json:"expires"` // the last day on which it holds, in UTC
	// Fingerprint stands for the entry, and all else that the finding is about.
	Fingerprint string `json:"fingerprint"`
}

// Check says what is wrong with a waiver's reason or its expiry. One that has expired is not wrong.
func (w Waiver) Check(now time.Time) error {
	last, err := time.Parse(time.DateOnly, w.Expires)
	switch {
	case strings.TrimSpace(w.Reason) == "":
		return errors.New("a waiver needs a reason")
	case err != nil:
		return fmt.Errorf("a waiver expires on a day such as %s, not %q", now.AddDate(0, 3, 0).Format(time.DateOnly), w.Expires)
	case last.After(now.AddDate(0, 0, maxWaiverDays)):
		return errors.New("a waiver lasts for a year at most")
	}
	return nil
}

// Expired reports whether the waiver's last day has passed.
func (w Waiver) Expired(now time.Time) bool { return w.Expires < now.UTC().Format(time.DateOnly) }

// Names reports whether two waivers are for the same rule and server.
func (w Waiver) Names(other Waiver) bool {
	return w.Finding == other.Finding && w.Config == other.Config && w.Server == other.Server
}

// Waivers are a file of them.
type Waivers struct {
	Path string // absolute
	List []Waiver

	document *document.Document
}

// NewWaivers returns a file that has no waivers yet.
func NewWaivers(path string) (*Waivers, error) {
	return parseWaivers(path, []byte("{\n  \"waivers\": []\n}\n"), time.Time{})
}

// ReadWaivers reads a file, and refuses all of it if one waiver is faulty.
func ReadWaivers(path string, now time.Time) (*Waivers, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	w, err := parseWaivers(path, clientconfig.ReadSmall(path, maxWaiverFile+1), now)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return w, nil
}

func parseWaivers(path string, data []byte, now time.Time) (*Waivers, error) {
	if len(data) > maxWaiverFile {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxWaiverFile>>20)
	}
	d, err := document.Parse(data, document.JSON)
	if err != nil {
		return nil, err
	}
	list := d.Root.Get("waivers")
	if list == nil || list.Kind != document.Array {
		return nil, errors.New(`a file of waivers is {"waivers": […]}, as "toolward waive" writes it`)
	}
	w := &Waivers{Path: path, document: d}
	for _, n := range list.Children {
		text := func(key string) string {
			if member := n.Get(key); member != nil && member.Kind == document.String {
				return strings.TrimSpace(member.Text)
			}
			return ""
		}
		one := Waiver{RuleID(text("finding")), text("config"), text("server"), text("reason"), text("expires"), text("fingerprint")}
		if err = one.Check(now); one.Finding == "" || one.Config == "" || one.Fingerprint == "" {
			err = errors.New(`a waiver needs the "finding", "config", "server" and "fingerprint" that "toolward waive" writes`)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", d.Line(n), err)
		}
		w.List = append(w.List, one)
	}
	return w, nil
}

// Save writes the file with another list of waivers. Its comments and layout stay.
func (w *Waivers) Save(list []Waiver) error {
	encode := func(list []Waiver) []byte {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(map[string][]Waiver{"waivers": append([]Waiver{}, list...)}) // strings always encode
		return out.Bytes()
	}
	if err := w.document.Patch(encode(w.List), encode(list)); err != nil {
		return err
	}
	data, err := w.document.Bytes()
	if err != nil {
		return err
	}
	w.List = list
	return atomicfile.Write(w.Path, data)
}

// naming returns a waiver that says which finding it is for, and no more.
func (w *Waivers) naming(f Finding) Waiver {
	config := f.Config
	if relative, err := filepath.Rel(filepath.Dir(w.Path), config); err == nil {
		config = relative
	}
	return Waiver{Finding: f.Rule, Config: filepath.ToSlash(config), Server: strings.TrimSpace(f.Servers[0])}
}

// For returns the waiver of a finding, without a reason or an expiry.
func (w *Waivers) For(r *Report, f Finding) Waiver {
	waiver := w.naming(f)
	about := f.about
	if f.Rule == LeakPath { // it names only the first such path, and another server may open another
		about = slices.DeleteFunc(slices.Clone(r.Servers), func(s *Server) bool { return s.Client != f.about[0].Client || s.Disabled })
	}
	var parts []string
	for _, s := range about {
		parts = append(parts, fmt.Sprintf("%s %q", s.seal(), s.evidence(f)))
	}
	slices.Sort(parts)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", f.Rule, waiver.Config, f.Severity, f.subject, parts))
	waiver.Fingerprint = hex.EncodeToString(digest[:16])
	return waiver
}

// seal stands for the entry as it is written, and the scripts that it leads through. It is slow to compute, since those may hold a weak password.
func (s *Server) seal() string {
	if s.sealed == "" {
		e := s.Entry
		written, _ := json.Marshal([]any{e.Path, e.Disabled, e.Argv, e.Env, e.EnvFile, e.Dir, e.URL, e.Headers, e.HeadersHelper, e.BearerVariable, e.HeaderVariables, e.Others, s.Target.Scripts}) // strings always encode
		key, _ := pbkdf2.Key(sha256.New, string(written), []byte("toolward waiver of "+e.Key()), 100_000, sha256.Size)                                                                             // the lengths are allowed
		s.sealed = hex.EncodeToString(key)
	}
	return s.sealed
}

// evidence returns what a finding rests on besides the entry.
func (s *Server) evidence(f Finding) (facts []string) {
	for _, risk := range s.Target.Risks {
		if RuleID(risk.Kind) == f.Rule {
			facts = append(facts, risk.Text, risk.Value)
		}
	}
	whole := slices.Contains([]RuleID{LeakPath, Shadowing, SilentChange, ServerRisk}, f.Rule)
	for i, t := range s.Tools {
		if whole || slices.Contains(f.tools, t.Name) {
			facts = append(facts, fmt.Sprint(t.Name, t.Digest, t.Category, t.remainingRisk()))
			if code := s.Entries[i].Code; code != nil {
				facts = append(facts, code.Summary())
				for _, found := range code.Findings {
					for _, at := range found.Evidence {
						facts = append(facts, string(found.ID), at.Text)
					}
				}
			}
		}
	}
	if whole || f.Rule == HostileDefinition && f.tools == nil {
		for _, t := range s.TextBriefs {
			facts = append(facts, string(t.Digest))
		}
	}
	if whole || f.Rule == UnverifiedGateway || f.Rule == Deprecated {
		facts = append(facts, fmt.Sprint(s.Complete(), s.Unverified, s.record.Deprecated))
	}
	return facts
}

// Apply moves the findings that have a waiver to r.Waived, and says which waivers no longer hold.
func (w *Waivers) Apply(r *Report) {
	used := map[Waiver]bool{}
	// find also says why a waiver that names the finding does not hold.
	find := func(f Finding) (_ *Waiver, lapse string) {
		named := w.naming(f)
		if !slices.ContainsFunc(w.List, named.Names) {
			return nil, ""
		}
		fingerprint := w.For(r, f).Fingerprint
		lapse = " No waiver is for this finding as it is now."
		for _, waiver := range w.List {
			if waiver.Names(named) && waiver.Fingerprint == fingerprint {
				if used[waiver] = true; !waiver.Expired(r.Time) {
					return &waiver, ""
				}
				lapse = " Its waiver expired on " + waiver.Expires + "."
			}
		}
		return nil, lapse
	}
	open := []Finding{}
	for _, f := range r.Findings {
		var lapse string
		if f.Waiver, lapse = find(f); f.Waiver != nil {
			r.Waived = append(r.Waived, f)
		} else {
			f.Message += lapse
			open = append(open, f)
		}
	}
	for _, s := range r.Servers {
		if s.RiskWaiver, _ = find(s.RiskFinding()); s.RiskWaiver != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("Its risk is accepted until %s: %s", s.RiskWaiver.Expires, s.RiskWaiver.Reason))
		}
	}
	for _, waiver := range w.List {
		if !used[waiver] && slices.ContainsFunc(r.Configs, func(c Config) bool {
			return c.Error == "" && w.naming(Finding{Config: c.Path, Servers: []string{""}}).Config == waiver.Config
		}) {
			r.UnusedWaivers = append(r.UnusedWaivers, waiver)
		}
	}
	r.Findings = open
	r.summarize()
}

// RiskFinding gives the server's risk the form of a finding, for a waiver.
func (s *Server) RiskFinding() Finding {
	return newFinding(ServerRisk, s.Risk, "", "The risk of its tools is "+string(s.Risk)+".", s)
}

// unwaivedRisk is the server's risk without the tools whose findings are waived. Any other finding about them counts by itself.
func (r *Report) unwaivedRisk(s *Server) catalog.Risk {
	if s.Disabled || s.RiskWaiver != nil {
		return ""
	}
	var waived []string
	for _, f := range r.Waived {
		if f.about[0] == s {
			waived = append(waived, f.tools...)
		}
	}
	if waived == nil && !slices.ContainsFunc(r.Waived, func(f Finding) bool { return f.about[0] == s && f.Rule == HostileDefinition }) {
		return s.Risk
	}
	worst := catalog.RiskUnknown
	if s.Complete() {
		worst = catalog.RiskLow
	}
	for _, t := range s.Tools {
		if risk := t.remainingRisk(); risk.Rank() > worst.Rank() && !slices.Contains(waived, t.Name) {
			worst = risk
		}
	}
	return worst
}

// Risky returns the servers whose own risk, under their policy and their waivers, is at or above a level.
func (r *Report) Risky(level catalog.Risk) []*Server {
	return slices.DeleteFunc(slices.Clone(r.Servers), func(s *Server) bool {
		risk := r.unwaivedRisk(s)
		return risk == "" || risk.Rank() < level.Rank()
	})
}
