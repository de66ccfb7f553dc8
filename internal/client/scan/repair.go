package scan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
)

// A Repair is an entry as it would be without the findings of one rule.
type Repair struct {
	Entry clientconfig.Entry
	Notes []string // what changes, and what is left for the user to do; they hold no secret
}

// repairs edit an entry. Some take a version or a folder.
var repairs = map[RuleID]func(r *Repair, s *Server, to string) error{
	Unpinned: (*Repair).pin, Advisory: (*Repair).pin, PlainSecret: (*Repair).referToVariables, PlainHTTP: (*Repair).encrypt,
	Preloaded: (*Repair).dropVariables, Privileged: (*Repair).dropPrivileges, BroadAccess: (*Repair).narrow,
}

// Repair edits a copy of the server's entry. It fails unless that entry is then free of the rule's findings.
func (sc Scanner) Repair(s *Server, rule RuleID, to string) (*Repair, error) {
	if repairs[rule] == nil {
		return nil, fmt.Errorf("no edit of an entry fixes %s", rule)
	} else if s.Entry.Managed || s.Inner.Fault != "" {
		return nil, errors.New("its entry cannot be edited")
	}
	r := &Repair{Entry: s.Entry}
	r.Entry.Argv, r.Entry.Env, r.Entry.Headers = slices.Clone(s.Entry.Argv), slices.Clone(s.Entry.Env), slices.Clone(s.Entry.Headers)
	if rule != Advisory && !s.entryHas(rule) {
		return r, nil
	} else if err := repairs[rule](r, s, to); err != nil {
		return nil, err
	}
	if after := sc.identify(s.File, r.Entry); after.entryHas(rule) || after.Target.Package.Identifier != s.Target.Package.Identifier || rule == Advisory && after.Target.Package.Version != to {
		return nil, errors.New("the cause would remain, as it is in a script, a file or a form that cannot be edited safely")
	}
	return r, nil
}

func (s *Server) entryHas(rule RuleID) bool {
	return slices.ContainsFunc(slices.Concat(unpinned(s), plainSecrets(s), plainHTTP(s), launchRisks(s)), func(f Finding) bool { return f.Rule == rule })
}

// replace changes a text wherever it stands between two of the characters in bounds, or at an end of a value.
func (r *Repair) replace(old, replacement, bounds string) {
	edit := func(value string) string {
		var out strings.Builder
		for done := 0; ; {
			at := strings.Index(value[done:], old)
			if at < 0 || old == "" {
				return out.String() + value[done:]
			}
			start, end := done+at, done+at+len(old)
			if bounds == "" || (start == 0 || strings.IndexByte(bounds, value[start-1]) >= 0) && (end == len(value) || strings.IndexByte(bounds, value[end]) >= 0) {
				out.WriteString(value[done:start] + replacement)
			} else {
				out.WriteString(value[done:end])
			}
			done = end
		}
	}
	e := &r.Entry
	e.URL = edit(e.URL)
	for i := range e.Argv {
		e.Argv[i] = edit(e.Argv[i])
	}
	for _, list := range [][]clientconfig.Setting{e.Env, e.Headers} {
		for i := range list {
			list[i].Value = edit(list[i].Value)
		}
	}
}

func (r *Repair) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// pin changes the first place that names the package, since a command of the same name may follow it.
func (r *Repair) pin(s *Server, to string) error {
	spec, ok := s.Target.Pin(to)
	if !ok {
		return errors.New("--to must be an exact version, an image's digest or a whole commit")
	}
	place := regexp.MustCompile(`(^|[\s"'=])` + regexp.QuoteMeta(s.Target.Spec) + `($|[\s"';&])`)
	for i := len(s.Entry.Argv) - len(s.Inner.Argv); i < len(r.Entry.Argv); i++ {
		arg := r.Entry.Argv[i]
		if at := place.FindStringSubmatchIndex(arg); at != nil && (i == 0 || r.Entry.Argv[i-1] != "--name") {
			r.Entry.Argv[i] = arg[:at[3]] + spec + arg[at[4]:]
			break
		}
	}
	r.note("%s is pinned to %s.", s.Target.Package.Key(), to)
	return nil
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

func (r *Repair) referToVariables(s *Server, _ string) error {
	if s.Client.Reference("") == "" {
		return errors.New("its client's configs cannot refer to variables")
	}
	names := map[string]bool{}
	for range maxSecretFindings {
		inner, _ := launch.Unwrap(r.Entry)
		found := inner.FindSecrets()
		if len(found) == 0 {
			break
		}
		secret := slices.MaxFunc(found, func(a, b clientconfig.Secret) int { return len(a.Value) - len(b.Value) })
		own, isVariable := strings.CutPrefix(secret.Place, "env ")
		name := own
		if !isVariable || clientconfig.Lookup(inner.Env, own) != secret.Value || own == clientconfig.Mask {
			name = "MCP_" + strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(s.Name), "_"), "_") + "_SECRET"
		}
		if names[name] {
			name += fmt.Sprint("_", len(names)+1)
		}
		names[name] = true
		if err := r.hide(secret, s.Client.Reference(name)); err != nil {
			return err
		}
		r.note("The secret in %s becomes %s. Set %s for the client, to the value in the backup.", secret.Place, s.Client.Reference(name), name)
	}
	return nil
}

// hide replaces a secret. A short one, such as "postgres", may also be an ordinary word of the entry, so it goes only where it is a variable's whole value or a URL's password.
func (r *Repair) hide(secret clientconfig.Secret, reference string) error {
	i := slices.IndexFunc(r.Entry.Env, func(v clientconfig.Setting) bool { return "env "+v.Name == secret.Place && v.Value == secret.Value })
	switch {
	case i >= 0:
		r.Entry.Env[i].Value = reference
	case secret.Value == "":
		return errors.New("a secret stands where a variable's name belongs")
	case clientconfig.Word(secret.Value) == clientconfig.Mask:
		r.replace(secret.Value, reference, "")
	default:
		r.replace(":"+secret.Value+"@", ":"+reference+"@", "")
		for i, arg := range r.Entry.Argv {
			if flag := strings.TrimPrefix(secret.Place, "argument "); i > 0 && r.Entry.Argv[i-1] == flag && arg == secret.Value || arg == flag+"="+secret.Value {
				r.Entry.Argv[i] = strings.TrimSuffix(arg, secret.Value) + reference
			}
		}
	}
	return nil
}

func (r *Repair) encrypt(s *Server, _ string) error {
	scheme, rest, _ := strings.Cut(s.Target.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	r.replace(scheme+"://"+host, scheme+"s://"+host, "")
	r.note("It connects to %ss://%s. Check that the server answers there.", scheme, host)
	return nil
}

// faults returns what is at fault in the server's risks of one kind.
func (s *Server) faults(kind launch.RiskKind) (texts []string) {
	for _, risk := range s.Target.Risks {
		if risk.Kind == kind && risk.Text != "" {
			texts = append(texts, risk.Text)
		}
	}
	return texts
}

func (r *Repair) dropVariables(s *Server, _ string) error {
	for _, name := range s.faults(launch.Preloaded) {
		r.Entry.Env = slices.DeleteFunc(r.Entry.Env, func(v clientconfig.Setting) bool { return v.Name == name })
		r.note("Its variable %s is removed.", name)
	}
	return nil
}

func (r *Repair) dropPrivileges(s *Server, _ string) error {
	for _, text := range s.faults(launch.Privileged) {
		for i := len(r.Entry.Argv) - 1; i > 0; i-- {
			previous, arg := r.Entry.Argv[i-1], r.Entry.Argv[i]
			mounts := !strings.HasPrefix(text, "-") && strings.Contains(arg, text) && !strings.Contains(arg, " ")
			if previous+"="+arg == text || mounts && !strings.HasPrefix(arg, "-") {
				r.Entry.Argv, i = slices.Delete(r.Entry.Argv, i-1, i+1), i-1
			} else if arg == text || mounts {
				r.Entry.Argv = slices.Delete(r.Entry.Argv, i, i+1)
			}
		}
	}
	r.note("Its container loses its privileges and the engine's socket. A server that needs them will stop working.")
	return nil
}

func (r *Repair) narrow(s *Server, to string) error {
	if to == "" {
		return errors.New("--to must name the folder that it needs")
	}
	// In a shell line, a folder's name would need quoting.
	bounds := "=:,"
	if quoted(to) == to {
		bounds += ` "'`
	}
	for _, folder := range s.faults(launch.BroadAccess) {
		r.replace(folder, to, bounds)
	}
	r.note("It is given %s instead.", to)
	return nil
}
