package protect

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/text/document"
)

// policyName matches the name that [Protect] gives a policy.
var policyName = regexp.MustCompile(`-[0-9a-f]{8}\.json$`)

// ours reports whether an entry's gateway was set up by [Protect], here or on another machine.
func ours(e clientconfig.Entry) bool {
	_, g := launch.Unwrap(e)
	return g != nil && policyName.MatchString(g.Policy)
}

// Undo plans to restore the entries of file that are chosen. A config that has had no other change comes back byte for byte.
// In any other, what the user has changed since, in these entries too, is kept.
// Sandboxes' stores are looked for beside the records, and in any other data folders.
func Undo(file *clientconfig.File, chosen func(name string) bool, records Records, dataFolders ...string) (*Plan, error) {
	p, err := newPlan(file, records)
	if err != nil {
		return nil, err
	}
	p.dataFolders = slices.Compact(append([]string{filepath.Dir(string(records))}, dataFolders...))
	whole := true
	for _, e := range file.Entries {
		if !p.journal.covers(e) {
			continue
		} else if !chosen(e.Name) {
			whole = false
			continue
		}
		step := Step{Name: e.Name}
		stored := p.stored
		if err := p.undo(&step, e); err != nil {
			step, p.stored, whole = Step{Name: e.Name, Refusal: err.Error()}, stored, false
		}
		p.Steps = append(p.Steps, step)
	}
	if original, ok := p.journal.original(file.Data); ok && whole {
		p.data = original
	}
	return p, nil
}

func (p *Plan) undo(step *Step, e clientconfig.Entry) error {
	inner, g := launch.Unwrap(e)
	if inner.Fault != "" {
		return errors.New(inner.Fault)
	}
	r := p.journal.recordOf(e, g)
	if g.Sandboxed && r.Policy != "" {
		if err := p.handBack(step, g, inner.Argv); err != nil {
			return err
		}
	}
	after, err := p.edit(e, func(d *document.Document) (err error) {
		asWritten := d.Without(r.Text)
		if inner.URL != "" {
			err = unwrapRemote(d, inner, p.File.Client, r)
		} else {
			err = unwrapLocal(d, e, len(g.Flags), r)
		}
		if asWritten != nil && asWritten.Root.Equal(d.Root) {
			*d = *asWritten
		}
		return err
	}, func(after clientconfig.Entry) bool {
		return slices.Equal(after.Argv, inner.Argv) && after.URL == inner.URL
	})
	if err != nil {
		return err
	}
	step.Diff = diff(e, after, nil)
	for _, v := range inner.Env {
		if !slices.Contains(after.Env, v) {
			step.Notes = append(step.Notes, "Its variable "+clientconfig.Word(v.Name)+" goes with the gateway; the backup has it.")
		}
	}
	if text, err := os.ReadFile(r.Policy); err == nil && sum(text) == r.PolicySum && !p.shared(e, r.Policy) {
		p.obsolete = append(p.obsolete, r.Policy, ToolsPath(r.Policy))
	} else if err == nil {
		step.Notes = append(step.Notes, "Its policy is kept: "+r.Policy)
	}
	return nil
}

// covers is ours, and also true of an entry that has since been given another policy.
func (j *journal) covers(e clientconfig.Entry) bool {
	_, g := launch.Unwrap(e)
	return ours(e) || g != nil && j.Entries[e.Key()].Policy != ""
}

// recordOf also finds the record of an entry that has been renamed. It is empty if there is none.
func (j *journal) recordOf(e clientconfig.Entry, g *launch.Gateway) record {
	if r, ok := j.Entries[e.Key()]; ok {
		return r
	}
	for _, r := range j.Entries {
		if r.Policy == g.Policy {
			return r
		}
	}
	return record{}
}

// shared reports whether another entry of the config uses the policy.
func (p *Plan) shared(e clientconfig.Entry, policy string) bool {
	return slices.ContainsFunc(p.File.Entries, func(other clientconfig.Entry) bool {
		return other.Key() != e.Key() && slices.Contains(other.Argv, policy)
	})
}

func unwrapLocal(d *document.Document, e clientconfig.Entry, flags int, r record) error {
	holder, key := e.Holder()
	args, _ := e.ArgumentList()
	elements, n := d.Root.Get(args...).Children, flags+3 // "gateway", its flags, "--" and one of the two programs
	if e.Listed {
		return d.Splice(args, 0, n)
	}
	command := document.Field{Key: key, Raw: d.Raw(elements[n-1])}
	if r.NoArgs && len(elements) == n {
		return d.Replace(holder, []string{key, "args"}, command)
	}
	return errors.Join(d.Set(holder, command), d.Splice(args, 0, n))
}

func unwrapRemote(d *document.Document, inner clientconfig.Entry, client clientconfig.Client, r record) error {
	if r.Fields == nil {
		return errors.New("there is no record here of how it was written; restore it by hand from its " + launch.UpstreamVariable)
	}
	fields := slices.Clone(r.Fields)
	if sum(inner.URL) != r.Upstream {
		for i, f := range fields {
			if slices.Contains(clientconfig.URLKeys, f.Key) {
				fields[i].Raw = document.Quote(inner.URL)
			}
		}
	}
	if sum(headerLines(inner.Headers)) != r.Headers {
		key := "headers"
		if client == clientconfig.Codex {
			key = "http_headers"
		}
		fields = slices.DeleteFunc(fields, func(f document.Field) bool { return slices.Contains(clientconfig.HeaderKeys, f.Key) })
		fields = append(fields, document.Field{Key: key, Raw: table(d, inner.Headers)})
	}
	if i := slices.IndexFunc(fields, func(f document.Field) bool { return f.Key == inner.EnvKey() }); i >= 0 && sum(headerLines(inner.Env)) != r.Env {
		fields[i].Raw = table(d, inner.Env)
	}
	if variablesSum(inner) != r.Variables {
		fields = withVariables(d, fields, inner)
	}
	return d.Replace(inner.Path, remoteKeys, fields...)
}

// withVariables replaces the fields by which Codex takes credentials from the environment.
func withVariables(d *document.Document, fields []document.Field, inner clientconfig.Entry) []document.Field {
	const bearer, headers = "bearer_token_env_var", "env_http_headers"
	fields = slices.DeleteFunc(fields, func(f document.Field) bool { return f.Key == bearer || f.Key == headers })
	if inner.BearerVariable != "" {
		fields = append(fields, document.Field{Key: bearer, Raw: document.Quote(inner.BearerVariable)})
	}
	if len(inner.HeaderVariables) > 0 {
		fields = append(fields, document.Field{Key: headers, Raw: table(d, inner.HeaderVariables)})
	}
	return fields
}
