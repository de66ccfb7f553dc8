package protect

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

const startOver = `run "toolward protect --undo", and then protect it again`

// switchMode brings an entry that is already protected into line with the options.
func (p *Plan) switchMode(step *Step, s *scan.Server, o Options) error {
	if err := p.switchObserve(step, s, o); err != nil || o.Enrolment == "" || s.Gateway.Enrolment == o.Enrolment || !p.journal.covers(s.Entry) {
		return err
	}
	return p.enrol(step, s, o)
}

// switchObserve turns --observe on or off.
func (p *Plan) switchObserve(step *Step, s *scan.Server, o Options) error {
	e := s.Entry
	r := p.journal.recordOf(e, s.Gateway)
	switch {
	case o.Sandbox != nil && !s.Gateway.Sandboxed && s.Inner.URL == "":
		return errors.New("it is already behind a gateway, with no sandbox; undo that first")
	case !p.journal.covers(e):
		step.Notes = []string{"It is behind a gateway that was set up by hand, and stays as it is."}
		return nil
	case !o.usesDefaults() && o.shape() != r.Shape:
		return errors.New("its policy was written with another --profile, --root or --daily-cap; " + startOver)
	}
	if err := starts(s, o); err != nil {
		return err
	} else if s.Gateway.Observe == o.Observe {
		step.Notes = []string{"It is already protected, by " + s.Gateway.Policy + "."}
		if o.Recommend.Profile == recommend.Guarded && (r.Shape == "" || strings.HasPrefix(r.Shape, string(recommend.Baseline))) {
			step.Notes = append(step.Notes, "That policy is the baseline, which judges tools and not calls, and may not confine every path. For the guarded profile, "+startOver+".")
		}
		return nil
	}
	after, err := p.edit(e, func(d *document.Document) error {
		unprotected := d.Without(r.Text)
		err := setObserve(d, s, o.Observe)
		if unprotected != nil {
			r.Text = d.Since(unprotected)
		}
		return err
	}, func(after clientconfig.Entry) bool {
		_, g := launch.Unwrap(after)
		return g != nil && g.Observe == o.Observe
	})
	if err != nil {
		return err
	} else if r.Policy != "" {
		p.journal.Entries[e.Key()] = r
	}
	step.Diff, step.Notes = diff(e, after, nil), []string{"Its policy will no longer be enforced, only observed."}
	if !o.Observe {
		step.Notes = []string{"Its policy will now be enforced."}
		if draft, err := Draft(s, o); err == nil {
			step.Notes = append(step.Notes, draft.Explain()...)
		}
	}
	return nil
}

func setObserve(d *document.Document, s *scan.Server, on bool) error {
	args, first := s.Entry.ArgumentList()
	if on {
		return d.Splice(args, first+1, 0, document.Quote("--observe"))
	} else if i := slices.Index(s.Gateway.Flags, "--observe"); i >= 0 {
		return d.Splice(args, first+1+i, 1)
	}
	return errors.New("its gateway observes by a setting that was added by hand; remove that")
}

// starts says why a protected entry's gateway will not start, if that can be told.
func starts(s *scan.Server, o Options) error {
	path := s.Path(o.Machine, s.Gateway.Policy)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("it cannot start, as its policy %s is gone; %s", path, startOver)
	}
	text, err := os.ReadFile(path)
	if err == nil {
		_, err = policy.Load(text)
	}
	if err != nil {
		return fmt.Errorf("it cannot start, as its policy %s does not load: %w", path, err)
	}
	return nil
}
