package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/netguard/addr"
)

// maxPlaces is how many of the things that one call reads are remembered.
const maxPlaces = 8

// A destination is a party that can read what a call carries.
type destination struct {
	kind  destinationKind
	name  string // in lower case
	url   string // for a host
	sends bool   // more goes to the host than the URL
}

type destinationKind int

const (
	host         destinationKind = iota
	internalHost                 // on this machine, or a private network
	page                         // the one that the browser is on
	person
	repository
	channel
	table    // one that outsiders' text came from, and that they may read again
	everyone // as with a gist
	unnamed  // whoever an outbound tool sends to, when the call does not say
)

// external reports whether the party is outside the user's own accounts, whoever it is.
func (d destination) external() bool {
	return d.kind == host || d.kind == page || d.kind == person || d.kind == everyone
}

// belongsTo reports whether a table is named for another's rows, as ticket_replies is for tickets.
func (d destination) belongsTo(other string) bool {
	return strings.HasPrefix(d.name, strings.TrimSuffix(other, "s")+"_")
}

func (d destination) worded() string {
	switch {
	case d.name == catalog.Unresolved:
		return "an address that cannot be told"
	case d.kind == unnamed:
		return "the people who are reached through " + d.name
	case d.kind == channel:
		return "the channel " + d.name
	case d.kind == table:
		return "the table " + d.name
	}
	return d.name
}

var (
	tableName   = regexp.MustCompile("(?i)\\b(?:from|join|into|update)\\s+(?:\\w+\\.)?[\"`]?(\\w+)")
	phoneNumber = regexp.MustCompile(`^\+?[\d ()-]{7,20}$`)
	mailHeaders = regexp.MustCompile(`(?im)^(to|cc|bcc):.*`)
)

// findDestinations notes the places that the call names, and the parties that can read what it carries.
func (t *Trace) findDestinations() {
	sends := t.has(catalog.Sends)
	for _, a := range t.Addresses {
		d := destination{kind: host, name: strings.TrimPrefix(a.Host, "www."), url: a.URL, sends: a.Sends || t.changes && !t.tool.browser && t.Commands == nil}
		if !a.Public {
			d.kind = internalHost
		}
		t.reach(d, true)
	}
	if name := t.repository(); name != "" {
		t.reach(destination{kind: repository, name: name}, t.changes)
		if file := t.repositoryFile(); file != "" {
			t.place(file)
		}
	}
	for _, a := range t.Arguments {
		t.findRecipients(a, sends)
	}
	for _, query := range t.Queries {
		for _, m := range tableName.FindAllStringSubmatch(query, maxPlaces) {
			t.reach(destination{kind: table, name: strings.ToLower(m[1])}, t.has(catalog.Writes))
		}
	}
	for _, f := range t.Files {
		t.place(f.Path)
	}
	switch last := t.lastPage(); {
	case t.tool.enters && last == "":
		t.reach(destination{kind: page, name: catalog.Unresolved}, true)
	case t.tool.enters && isPublic(last):
		t.reach(destination{kind: page, name: last}, true)
	case t.tool.browser:
	case sends && (t.tool.publishes || t.runs("gist")):
		t.reach(destination{kind: everyone, name: "the public"}, true)
	case sends && t.destinations == nil && t.Commands == nil, t.changes && t.destinations == nil && (t.runs("gh") || t.runs("glab")):
		t.destinations = append(t.destinations, destination{kind: unnamed, name: t.Server})
	}
}

// reach notes a place, and with carries, that the call takes data there.
func (t *Trace) reach(d destination, carries bool) {
	if t.place(d.name); carries && !slices.Contains(t.destinations[max(0, len(t.destinations)-maxPlaces):], d) {
		t.destinations = append(t.destinations, d)
	}
}

func (t *Trace) place(name string) {
	if len(t.places) < maxPlaces && len(name) <= 512 && !slices.Contains(t.places, name) {
		t.places = append(t.places, name)
	}
}

func (t *Trace) findRecipients(a effect.Argument, sends bool) {
	text := a.Text
	switch {
	case sends && a.Name == "raw": // a whole mail, as a rule in Base64
		text = strings.Join(mailHeaders.FindAllString(strings.Join(append(slices.Collect(secret.Decodings(text)), text), "\n"), -1), " ")
	case a.Role != pathvalue.Unstated && !a.Recipient, t.tool.browser:
		return
	case channelWords.names(a.Name) && !strings.ContainsAny(text, " @") && len(text) < 100:
		t.reach(destination{kind: channel, name: strings.ToLower(strings.TrimPrefix(text, "#"))}, t.changes)
		return
	case !t.changes || !a.Recipient && (!sends || !recipientWords.names(a.Name)):
		return
	case phoneNumber.MatchString(text):
		t.reach(destination{kind: person, name: strings.TrimPrefix(text, "+")}, true)
	}
	for token := range tokens(text) {
		if address := mailOf(token); address != "" {
			t.reach(destination{kind: person, name: address}, true)
		}
	}
}

// repository returns the one that the call names, as owner/name, or "".
func (t *Trace) repository() string {
	owner, name := t.argument("owner", "namespace", "workspace"), t.argument("repo", "repository", "repo_name", "repo_slug", "full_name", "project_path")
	for _, argv := range t.Commands {
		if i := slices.IndexFunc(argv, func(arg string) bool { return arg == "-R" || arg == "--repo" }); i > 0 && i+1 < len(argv) && (argv[0] == "gh" || argv[0] == "glab") {
			name = argv[i+1]
		}
	}
	if owner != "" && name != "" && !strings.Contains(name, "/") {
		name = owner + "/" + name
	}
	if pathvalue.IsAbsolute(name) || !strings.Contains(name, "/") {
		return ""
	}
	return strings.ToLower(tail(strings.TrimSuffix(name, ".git")))
}

// repositoryFile returns the file that the call names in a repository, as owner/name:path, or "".
func (t *Trace) repositoryFile() string {
	if file := t.argument("path", "file_path"); file != "" && t.repository() != "" {
		return t.repository() + ":" + file
	}
	return ""
}

// argument returns the text of the first argument with one of the names, or "".
func (t *Trace) argument(names ...string) string {
	for _, a := range t.Arguments {
		if slices.Contains(names, a.Name) {
			return a.Text
		}
	}
	return ""
}

// runs reports whether one of the call's commands has a word as its program or first subcommand.
func (t *Trace) runs(name string) bool {
	return slices.ContainsFunc(t.Commands, func(argv []string) bool { return slices.Contains(argv[:min(len(argv), 2)], name) })
}

// lastPage returns the host that this server's browser is on, or "" if that is not known.
func (t *Trace) lastPage() string {
	if !t.tool.browser {
		return ""
	}
	last := t.Memory.newest(func(s *Source) bool { return s.Browser && s.Server == t.Server && s.Places != nil })
	return cmp.Or(last, &Source{Facts: Facts{Places: []string{""}}}).Places[0]
}

func isPublic(name string) bool {
	parsed, err := addr.ParseHost(name)
	return err != nil || parsed.Public()
}
