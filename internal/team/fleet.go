package team

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
)

// ForMachine is the purpose of an enrolled machine's token.
const ForMachine Purpose = "twm"

// Bounds on what a machine reports, and on what people write about a server.
const (
	MaxInstalled  = 500 // servers in a report
	MaxFindings   = 100 // of one server
	MaxLabel      = 100 // bytes in a name or a version
	MaxIdentifier = 300
	maxRemark     = 500 // characters
)

// A Machine is a member's computer that is enrolled in an organization.
type Machine struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Owner    string    `json:"owner"` // a member's address
	Enrolled time.Time `json:"enrolled"`
	Seen     time.Time `json:"seen,omitzero"`
	Reported time.Time `json:"reported,omitzero"`
	Inventory

	Organization string `json:"-"`
	User         string `json:"-"`
}

// An Inventory is all that a machine reports of itself.
type Inventory struct {
	System   string      `json:"system"`   // such as "linux"
	Toolward string      `json:"toolward"` // its version
	Servers  []Installed `json:"servers"`
	Unread   int         `json:"unread_configs,omitempty"`
	LeftOut  int         `json:"left_out,omitempty"` // servers past MaxInstalled
}

// Installed is a server in the config of a machine's client.
type Installed struct {
	Identifier string        `json:"identifier"` // see ParseIdentifier
	Name       string        `json:"name"`       // in the config
	Client     string        `json:"client"`
	Version    string        `json:"version"`
	Grade      catalog.Grade `json:"grade"`
	Protection Protection    `json:"protection"`
	// Enrolled says that its gateway follows the organization's list, and takes the policy of a managed server.
	Enrolled bool             `json:"enrolled"`
	Findings []FindingInBrief `json:"findings"`
}

// A FindingInBrief is a finding of a scan, without its words or its place.
type FindingInBrief struct {
	Rule     string       `json:"rule"`
	Severity catalog.Risk `json:"severity"`
}

// Protection says what stands between a client and its server.
type Protection string

// The protections. A machine reports one of the first five, and [Standing.Protection] gives the others.
const (
	Unprotected Protection = "none"
	Disabled    Protection = "disabled"
	Observed    Protection = "observed"
	LocalPolicy Protection = "local"
	Hosted      Protection = "hosted" // it is the console's own gateway
	Managed     Protection = "managed"
	Blocked     Protection = "blocked"
)

// Phrase words the protection for a person.
func (p Protection) Phrase() string {
	return map[Protection]string{
		Unprotected: "Not protected", Disabled: "Disabled", Observed: "Only observed",
		LocalPolicy: "Local policy", Hosted: "Hosted gateway", Managed: "Organization's policy", Blocked: "Blocked",
	}[p]
}

var (
	identifier = regexp.MustCompile(`^([a-z]+://[^\s?#@/]+(/[^\s?#]*)?|[a-z]+:[^\s?#/][^\s?#]*)$`)
	ruleName   = regexp.MustCompile(`^[a-z][a-z-]{0,47}$`)
)

// ParseIdentifier reads what names a server on any machine, whatever its version: a package such as "npm:name",
// a URL with no user or query, or "local:" and the entry's name for any other.
func ParseIdentifier(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !identifier.MatchString(text) || !isLabel(text, MaxIdentifier) {
		return "", Invalid("identifier", "Give an identifier of up to %d characters: a package such as npm:name, a URL with no user or query, or local:name.", MaxIdentifier)
	}
	kind, name, _ := strings.Cut(text, ":")
	if rest, isURL := strings.CutPrefix(name, "//"); isURL {
		host, path, _ := strings.Cut(rest, "/")
		return strings.TrimRight(kind+"://"+strings.ToLower(host)+"/"+path, "/"), nil
	} else if (kind == "npm" || kind == "pypi") && strings.ContainsAny(name[1:], "@=") {
		return "", Invalid("identifier", "Leave the version out. An approval covers every version.")
	} else if kind == "local" || kind == "smithery" {
		return text, nil
	}
	return catalog.Package{Registry: kind, Identifier: name}.Key(), nil
}

// ParseRemark reads the reason for a request, or the note on its answer.
func ParseRemark(field, text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) > maxRemark || !isLabel(text, len(text)) {
		return "", Invalid(field, "Write at most %d characters, with no control characters.", maxRemark)
	}
	return text, nil
}

func isLabel(text string, size int) bool {
	return len(text) <= size && utf8.ValidString(text) && !strings.ContainsFunc(text, isControl)
}

// Check refuses an inventory that no Toolward would send.
func (v Inventory) Check() error {
	if len(v.Servers) > MaxInstalled {
		return Invalid("", "A machine may report %d servers.", MaxInstalled)
	} else if !isLabel(v.System, MaxLabel) || !isLabel(v.Toolward, MaxLabel) || min(v.Unread, v.LeftOut) < 0 {
		return Invalid("", "The report has an impossible system, version or count.")
	}
	for i, s := range v.Servers {
		if !s.valid() {
			return Invalid("", "Server number %d of the report has a field that is too long or impossible.", i+1)
		}
	}
	return nil
}

func (s Installed) valid() bool {
	id, err := ParseIdentifier(s.Identifier)
	return err == nil && id == s.Identifier && isLabel(s.Name, MaxLabel) && isLabel(s.Client, MaxLabel) && isLabel(s.Version, MaxLabel) &&
		(s.Grade == "" || len(s.Grade) == 1 && s.Grade >= "A" && s.Grade <= "F") &&
		slices.Contains([]Protection{Unprotected, Disabled, Observed, LocalPolicy, Hosted}, s.Protection) &&
		len(s.Findings) <= MaxFindings && !slices.ContainsFunc(s.Findings, func(f FindingInBrief) bool {
		return !ruleName.MatchString(f.Rule) || !ruleName.MatchString(string(f.Severity))
	})
}
