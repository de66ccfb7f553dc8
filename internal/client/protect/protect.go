package protect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/policy/recommend"
)

// Options say how servers are protected.
type Options struct {
	Machine   clientconfig.Machine
	Records   Records
	Program   string // the command that starts Toolward
	DB        string // the gateway's --db, if any
	PolicyDir string
	Observe   bool
	// Recommend shapes the policies. Without Roots, a server's paths are confined to the folders among its arguments.
	Recommend recommend.Options
	// Sandbox, if set, returns the gateway's flags that isolate a server, with these variables and folders, and says what
	// they let it do. It fails if the server would not work there, or would lose data.
	Sandbox func(s *scan.Server, variables, folders []string) (flags, notes []string, err error)
	// SignedIn reports whether the user has a saved sign-in to an address.
	SignedIn func(address string) bool
	// Enrolment, if set, is the file that ties the gateways to a console. Standing, if set, says what that means for a server.
	Enrolment string
	Standing  func(*scan.Server) []string
	// Hosted, if set, reports whether a server is that console's own gateway.
	Hosted func(*scan.Server) bool
}

// shape names the options that shape a policy. It is empty for the baseline with no other option.
func (o Options) shape() string {
	r := o.Recommend
	if cmp.Or(r.Profile, recommend.Baseline) == recommend.Baseline && len(r.Roots) == 0 && r.DailyCap == "" {
		return ""
	}
	return fmt.Sprintf("%s %q %s", r.Profile, slices.Sorted(slices.Values(r.Roots)), r.DailyCap)
}

// usesDefaults reports whether no option was given that shapes a policy.
func (o Options) usesDefaults() bool {
	return cmp.Or(o.Recommend.Profile, recommend.Guarded) == recommend.Guarded && len(o.Recommend.Roots) == 0
}

// Protect plans to put a gateway in front of servers, which are entries of file.
func Protect(file *clientconfig.File, servers []*scan.Server, o Options) (*Plan, error) {
	p, err := newPlan(file, o.Records)
	if err != nil {
		return nil, err
	}
	p.journal.first = !slices.ContainsFunc(file.Entries, p.journal.covers)
	for _, s := range servers {
		step := Step{Name: s.Name}
		switch {
		case s.Disabled:
			step.Notes, err = []string{"It is disabled, and stays as it is."}, nil
		case o.Hosted != nil && o.Hosted(s):
			step.Notes, err = []string{"It is your organization's hosted gateway, and stays as it is."}, nil
		case s.Entry.Managed:
			err = errors.New("its client starts it from an extension, which no edit here would change; turn the extension off, and add the server to the client's config")
		case s.Gateway != nil:
			err = p.switchMode(&step, s, o)
		case errors.Is(s.Unverified, launch.ErrNoProgram) && s.Entry.Argv[0] == o.Program: // it is yet to be installed there
			claimed := *s
			claimed.Gateway = s.Claimed
			err = p.switchMode(&step, &claimed, o)
		case errors.Is(s.Unverified, launch.ErrNoProgram):
			err = fmt.Errorf("it cannot start, as %s is gone; %s", s.Entry.Argv[0], startOver)
		case s.Unverified != nil:
			err = fmt.Errorf("it reads as a gateway, but %w; give it the server's own command, and protect it again", s.Unverified)
		default:
			err = p.protect(&step, s, o)
		}
		if err != nil {
			step = Step{Name: s.Name, Refusal: err.Error()}
		} else if o.Standing != nil && step.Diff != "" {
			step.Notes = append(step.Notes, o.Standing(s)...)
		}
		p.Steps = append(p.Steps, step)
	}
	return p, nil
}

func (p *Plan) protect(step *Step, s *scan.Server, o Options) error {
	if err := obstacle(s, o); err != nil {
		return err
	}
	draft, err := Draft(s, o)
	if err == nil && draft.text == nil && !o.usesDefaults() {
		err = draft.checkKept(o.Recommend)
	}
	if err != nil {
		return err
	}
	flags, isolation, err := gatewayFlags(s, draft, o)
	if err != nil {
		return err
	}
	r, e := record{Policy: draft.Path, Shape: o.shape()}, s.Entry
	after, err := p.edit(e, func(d *document.Document) (err error) {
		earlier := *d
		if e.URL != "" {
			err = wrapRemote(d, e, p.File.Client, o.Program, flags, &r)
		} else {
			err = wrapLocal(d, e, o.Program, flags, &r)
		}
		r.Text = d.Since(&earlier)
		return err
	}, func(after clientconfig.Entry) bool {
		inner, g := launch.Unwrap(after)
		return g != nil && slices.Equal(inner.Argv, e.Argv) && inner.URL == e.URL
	})
	if err != nil {
		return err
	}
	if draft.text != nil {
		p.create[draft.Path], p.create[ToolsPath(draft.Path)], r.PolicySum = draft.text, draft.tools, sum(draft.text)
	}
	p.journal.Entries[e.Key()] = r
	step.Diff, step.Notes = diff(e, after, draft.folders), slices.Concat(draft.Explain(), isolation, cautions(s, o))
	return nil
}

// obstacle says why a server cannot be put behind a gateway, if it cannot.
func obstacle(s *scan.Server, o Options) error {
	switch {
	case s.Inner.Fault != "":
		return errors.New(s.Inner.Fault)
	case len(s.Entry.Argv) > 0 && launch.OneLine(s.Entry.Argv):
		return errors.New(`its "command" holds its arguments too; move them to "args"`)
	case s.Entry.URL != "" && usesOAuth(s) && !o.SignedIn(s.Expander(o.Machine).Text(s.Entry.URL)):
		return fmt.Errorf("it uses OAuth, and the gateway needs a sign-in of its own; run %s first", s.LoginCommand())
	}
	e, _ := s.Expander(o.Machine).Entry(s.Entry) // the names are known even where a value is not
	for _, v := range e.Env {
		if name := strings.ToUpper(v.Name); strings.HasPrefix(name, "TOOLWARD_") && name != "TOOLWARD_DB" {
			return fmt.Errorf("its variable %s would change the gateway's settings", clientconfig.Word(v.Name))
		}
	}
	return launch.Origin{Machine: o.Machine, Config: s.File.Location}.CheckEnvironment(e.Env, o.Program)
}

// usesOAuth goes by the entry too, since some servers list their tools to anyone and want a sign-in only for calls.
func usesOAuth(s *scan.Server) bool {
	e := s.Entry
	if e.BearerVariable != "" || clientconfig.Lookup(slices.Concat(e.Headers, e.HeaderVariables), "Authorization") != "" {
		return false
	}
	return s.Auth == catalog.AuthOAuth && !hasCredentials(e) || slices.ContainsFunc(oauthKeys, func(key string) bool {
		setting := s.File.Document.Root.Get(e.Path...).Get(key)
		return setting != nil && setting.Kind != document.Null && setting.String() != "false" && setting.Get("enabled").String() != "false"
	})
}

func hasCredentials(e clientconfig.Entry) bool {
	return len(e.Headers)+len(e.HeaderVariables) > 0 || e.BearerVariable != "" || strings.Contains(e.URL, "?")
}

func cautions(s *scan.Server, o Options) (notes []string) {
	if o.Observe {
		notes = append(notes, "Observing only: for now, all of that is logged and nothing is blocked.")
	}
	if s.Entry.URL != "" && !hasCredentials(s.Entry) && s.Auth != catalog.AuthNone && s.Auth != catalog.AuthOAuth {
		notes = append(notes, "If you sign in to it through your client, run "+s.LoginCommand()+": the gateway needs a sign-in of its own.")
	}
	if s.Entry.Plugin != "" {
		notes = append(notes, `It comes with a plugin, whose next update replaces this file; run "toolward protect" again then.`)
	}
	if s.Entry.URL != "" && o.Sandbox != nil {
		notes = append(notes, "It is remote, so there is nothing to put in a sandbox.")
	}
	return notes
}

func gatewayFlags(s *scan.Server, draft *Policy, o Options) (flags, notes []string, err error) {
	flags = []string{"gateway"}
	if o.Observe {
		flags = append(flags, "--observe")
	}
	if o.Recommend.Profile == recommend.Supervised {
		flags = append(flags, "--elicit")
	}
	flags = append(flags, "--policy", draft.Path, "--name", logName(s.Name))
	if s.Client != clientconfig.Other {
		flags = append(flags, "--agent", string(s.Client))
	}
	if o.Enrolment != "" {
		flags = append(flags, "--enrolment", o.Enrolment)
	}
	if o.DB != "" {
		flags = append(flags, "--db", o.DB)
	}
	if o.Sandbox == nil || s.Entry.URL != "" {
		return flags, nil, nil
	}
	e, _ := s.Expander(o.Machine).Entry(s.Entry) // the names are known even where a value is not
	var names []string
	for _, v := range e.Env {
		names = append(names, v.Name)
	}
	if forwarded := s.File.Document.Root.Get(e.Path...).Get("env_vars"); forwarded != nil {
		for _, name := range forwarded.Children {
			names = append(names, cmp.Or(name.Text, name.Get("name").String()))
		}
	}
	isolation, notes, err := o.Sandbox(s, names, draft.folders)
	return append(flags, isolation...), notes, err
}
