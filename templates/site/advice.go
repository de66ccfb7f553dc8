package site

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/snippet"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
	"github.com/toolward/toolward/templates"
)

// Advice is the recommended policy for a server, or for one of its tools.
type Advice struct {
	Text     string // policy.json
	Install  Install
	server   catalog.Summary
	tool     string       // a slug; empty for the whole server
	filter   search.Query // of the server's tools, which choosing a profile keeps
	profile  recommend.Profile
	document *policy.Document
}

// ServerAdvice recommends a policy for all of a server's tools.
func ServerAdvice(record catalog.Record, profile recommend.Profile) (Advice, error) {
	return Advice{server: record.Summary, profile: profile}.covering(record.Tools, record.Texts)
}

// ToolAdvice recommends a policy for one tool.
func ToolAdvice(server catalog.Summary, tool catalog.Entry, profile recommend.Profile) (Advice, error) {
	return Advice{server: server, tool: tool.Slug, profile: profile}.covering([]catalog.Entry{tool}, nil)
}

func (a Advice) covering(tools []catalog.Entry, texts []catalog.TextEntry) (Advice, error) {
	exact := a.server.Observed != nil && a.server.Observed.Method.Exact()
	a.document = recommend.Policy(tools, recommend.Options{Profile: a.profile, Exact: exact, Texts: texts})
	text, err := a.document.Format()
	a.Text = string(text)
	return a, err
}

func (a Advice) downloadPath() string {
	return withProfile(policyPath(a.server.Slug, a.tool), a.profile)
}

// savedPath is where visitors keep the policy, under their home folder. It is apart from those that "protect" writes.
func (a Advice) savedPath() string {
	return ".config/toolward/downloaded/" + joinSlugs(a.server.Slug, a.tool) + ".json"
}

func (a Advice) consolePath() string {
	return withProfile(strings.TrimSuffix("/console/limit?server="+a.server.Slug+"&tool="+a.tool, "&tool="), a.profile)
}

// WithFilter returns the advice for a page whose tools are filtered.
func (a Advice) WithFilter(filter search.Query) Advice {
	a.filter = filter
	return a
}

func (a Advice) profileLinks() (links []templates.Link) {
	for _, profile := range recommend.Profiles() {
		links = append(links, templates.Link{
			Label: profileMeanings[profile].label, Current: profile == a.profile,
			Href: withProfile(withQuery(PagePath(a.server.Slug, a.tool), queryValues(a.filter)), profile) + "#policy",
		})
	}
	return links
}

// verdict says in plain words what the policy does with a tool. It reads the policy and its decisions, so they cannot disagree.
func (a Advice) verdict(name string, examples []Example) string {
	rules, listed := a.document.Tools[name]
	switch {
	case !listed:
		return "Hide it from the agent."
	case blocks(rules):
		return "Block it, and leave such calls to a person."
	}
	verdict, exception := "Allow it", ""
	switch harm, always := harms(examples); {
	case rules.Action == policy.ActionRequireApproval:
		verdict = "Have a person approve each call"
	case a.profile == recommend.ReadOnly:
		verdict, exception = "Allow only its calls that plainly read", ", and deny the rest"
	case a.profile == recommend.Guarded && always:
		verdict = "Ask a person first, since a call would " + harm + ". Allow it if they agree"
	case a.profile == recommend.Guarded && harm != "":
		exception = ", and ask a person about calls that would do harm, such as those that " + harm
	case a.profile == recommend.Guarded:
		exception = ", unless a call shows harm; then ask a person"
	}
	if len(rules.Limits) > 0 {
		verdict += fmt.Sprintf(", up to %s calls a %s", rules.Limits[0].Max, rules.Limits[0].Window)
	}
	if len(rules.Require)+len(rules.ApproveIf)+len(rules.DenyIf) > 0 {
		verdict += ", with its arguments checked"
	}
	if rules.Pin != "" {
		verdict += ", for as long as its definition stays the same"
	}
	return verdict + exception + "."
}

func blocks(rules policy.Tool) bool {
	return len(rules.DenyIf) > 0 && len(rules.DenyIf[0].Conditions) == 0
}

// tally counts the server's tools by what the policy does with them.
func (a Advice) tally() string {
	var judged, allowed, limited, held, blocked int
	for _, rules := range a.document.Tools {
		switch {
		case blocks(rules):
			blocked++
		case rules.Action == policy.ActionRequireApproval:
			held++
		case len(a.document.Effects) > 0:
			judged++
		case len(rules.Limits) > 0:
			limited++
		default:
			allowed++
		}
	}
	var parts []string
	for i, n := range []int{judged, allowed, limited, held, blocked, len(a.document.Hide)} {
		if n > 0 {
			parts = append(parts, plain.Number(n)+" "+[]string{"judged call by call", "allowed", "rate-limited", "held for approval", "blocked", "hidden"}[i])
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "None allowed") + "."
}

// Crawled text goes into a command only if it is plainly a name or an address:
// nothing that reads as an option, and nothing that a client would expand.
var (
	plainPackage  = regexp.MustCompile(`^@?[A-Za-z0-9][\w.-]*(/[\w.-]+)*(:[\w.-]+)?(@sha256:[0-9a-f]+)?$`)
	plainVersion  = regexp.MustCompile(`^\d[\w.+-]*$`)
	plainURL      = regexp.MustCompile(`^https?://[\w.-]+(:\d+)?(/[\w./@~?=&-]*)?$`)
	plainVariable = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
)

// serverCommand stands for the command of a server that the catalog cannot start.
const serverCommand = "SERVER-COMMAND"

// upstream returns the gateway's arguments that reach the server, and the variables to set.
func upstream(server catalog.Summary) (args []string, env map[string]string) {
	env = map[string]string{}
	docker := []string{"--", "docker", "run", "-i", "--rm"}
	for _, secret := range server.Auth.Secrets {
		if plainVariable.MatchString(secret) {
			env[secret], docker = "YOUR-VALUE", append(docker, "-e", secret)
		}
	}
	for _, p := range server.Packages {
		if !plainPackage.MatchString(p.Identifier) || p.Transport != "" && p.Transport != "stdio" {
			continue
		}
		pinned := p.Identifier
		if plainVersion.MatchString(p.Version) {
			pinned += "@" + p.Version
		}
		switch {
		case p.Registry == "oci":
			return append(docker, p.Identifier), env
		case strings.Contains(p.Identifier, ":"): // to npx, "github:x" is somewhere else
		case p.Registry == "npm":
			return []string{"--", "npx", "-y", pinned}, env
		case p.Registry == "pypi":
			return []string{"--", "uvx", pinned}, env
		}
	}
	for _, remote := range server.Remotes {
		if plainURL.MatchString(remote.URL) {
			return []string{"--upstream", remote.URL}, nil
		}
	}
	return []string{"--", serverCommand}, env
}

func (a Advice) clientConfigs() []snippet.Config {
	args, env := upstream(a.server)
	gateway := []string{"toolward", "gateway", "--name", a.server.Slug, "--policy", "~/" + a.savedPath()}
	return snippet.Local(a.server.Slug, append(gateway, args...), env)
}

// configHint says what the user must still fill in.
func (a Advice) configHint() string {
	switch args, env := upstream(a.server); {
	case args[1] == serverCommand:
		return "Replace " + serverCommand + " with the command and arguments that start the server."
	case args[0] == "--upstream":
		return "If the server needs credentials, see toolward gateway --help."
	case len(env) > 0:
		return "Put in the values of its variables, and add any arguments that the server takes at the end."
	}
	return "Add any arguments that the server takes at the end."
}
