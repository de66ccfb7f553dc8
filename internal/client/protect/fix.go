package protect

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/document"
)

// Fix plans to write the repairs of servers, which are entries of file.
func Fix(file *clientconfig.File, servers []*scan.Server, records Records, repair func(*scan.Server) (*scan.Repair, error)) (*Plan, error) {
	p, err := newPlan(file, records)
	if err != nil {
		return nil, err
	}
	p.journal.edited = true
	for _, s := range servers {
		r, err := repair(s)
		if err == nil && r.Notes == nil {
			continue
		} else if err == nil {
			_, err = p.edit(s.Entry, func(d *document.Document) error { return rewrite(d, s.Entry, r.Entry) }, func(after clientconfig.Entry) bool {
				return slices.Equal(after.Argv, r.Entry.Argv) && after.URL == r.Entry.URL && slices.Equal(after.Env, r.Entry.Env) && slices.Equal(after.Headers, r.Entry.Headers)
			})
		}
		if err != nil {
			p.Steps = append(p.Steps, Step{Name: s.Name, Refusal: err.Error()})
		} else {
			p.Steps = append(p.Steps, Step{Name: s.Name, Diff: strings.Join(r.Notes, "\n")})
		}
	}
	return p, nil
}

// rewrite changes only the values in which two forms of an entry differ. The second may lack arguments and variables.
func rewrite(d *document.Document, from, to clientconfig.Entry) (err error) {
	holder, command := from.Holder()
	set := func(path []string, key, value string) {
		if n := d.Root.Get(path...).Get(key); n != nil && n.Text != value {
			err = errors.Join(err, d.Set(path, document.Field{Key: key, Raw: document.Quote(value)}))
		}
	}
	if len(from.Argv) > 0 && !from.Listed {
		set(holder, command, to.Argv[0])
	}
	list, first := from.ArgumentList()
	for i := 1; i < len(from.Argv); {
		switch at := first + i - 1; {
		case i < len(to.Argv) && from.Argv[i] == to.Argv[i]:
			i++
		case len(from.Argv) > len(to.Argv):
			err, from.Argv = errors.Join(err, d.Splice(list, at, 1)), slices.Delete(slices.Clone(from.Argv), i, i+1)
		default:
			err = errors.Join(err, d.Splice(list, at, 1, document.Quote(to.Argv[i])))
			i++
		}
	}
	for _, key := range clientconfig.URLKeys {
		if from.URL != to.URL {
			set(from.Path, key, to.URL)
		}
	}
	for _, h := range to.Headers {
		for _, key := range clientconfig.HeaderKeys {
			set(slices.Concat(from.Path, []string{key}), h.Name, h.Value)
		}
	}
	env := slices.Concat(holder, []string{from.EnvKey()})
	for _, v := range from.Env {
		if i := slices.IndexFunc(to.Env, func(kept clientconfig.Setting) bool { return kept.Name == v.Name }); i >= 0 {
			set(env, v.Name, to.Env[i].Value)
		} else {
			err = errors.Join(err, d.Replace(env, []string{v.Name}))
		}
	}
	return err
}

// Remove plans to take servers out of their file.
func Remove(file *clientconfig.File, servers []*scan.Server, records Records) (*Plan, error) {
	p, err := newPlan(file, records)
	if err != nil {
		return nil, err
	}
	p.journal.edited = true
	for _, s := range servers {
		step := Step{Name: s.Name, Diff: "Its entry is removed. The backup keeps it."}
		if err := p.remove(s.Entry); err != nil {
			step = Step{Name: s.Name, Refusal: err.Error()}
		}
		p.Steps = append(p.Steps, step)
	}
	return p, nil
}

func (p *Plan) remove(e clientconfig.Entry) error {
	if e.Managed {
		return errors.New("it is an extension; remove that in its client")
	}
	file, last := clientconfig.Read(p.File.Location, bytes.NewReader(p.data)), len(e.Path)-1
	if file.Err != nil {
		return file.Err
	} else if err := file.Document.Replace(e.Path[:last], e.Path[last:]); err != nil {
		return err
	}
	data, err := file.Document.Bytes()
	if after := clientconfig.Read(p.File.Location, bytes.NewReader(data)); err != nil || after.Err != nil || len(after.Entries) != len(file.Entries)-1 {
		return errNotAsIntended
	}
	p.data = data
	return nil
}
