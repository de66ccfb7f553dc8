package protect

import (
	"errors"
	"slices"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/document"
)

// enrol ties the gateway of an entry that is already protected to the machine's enrolment, after any other change of the step.
func (p *Plan) enrol(step *Step, s *scan.Server, o Options) error {
	e := s.Entry
	r := p.journal.recordOf(e, s.Gateway)
	after, err := p.edit(e, func(d *document.Document) (err error) {
		unprotected := d.Without(r.Text)
		args, first := e.ArgumentList()
		i := slices.IndexFunc(d.Root.Get(args...).Children, func(arg *document.Node) bool { return arg.Text == "--enrolment" })
		switch {
		case s.Gateway.Enrolment == "":
			err = d.Splice(args, first+1, 0, document.Quote("--enrolment"), document.Quote(o.Enrolment))
		case slices.Contains(s.Gateway.Flags, "--enrolment"):
			err = d.Splice(args, i+1, 1, document.Quote(o.Enrolment))
		default:
			err = errors.New("its gateway has an enrolment that was added by hand; remove that")
		}
		if unprotected != nil {
			r.Text = d.Since(unprotected)
		}
		return err
	}, func(after clientconfig.Entry) bool {
		_, g := launch.Unwrap(after)
		return g != nil && g.Enrolment == o.Enrolment
	})
	if err != nil {
		return err
	} else if r.Policy != "" {
		p.journal.Entries[e.Key()] = r
	}
	step.Diff = diff(e, after, nil)
	return nil
}
