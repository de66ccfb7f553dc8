package effect

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/toolward/toolward/catalog"
)

// A Launch is what a shell script that starts a program does.
type Launch struct {
	Reading
	Steps       []Step   // its own commands, in order
	Assignments []string // as NAME=VALUE
	// Downloads says that it puts files from elsewhere on the disk.
	Downloads bool
}

// A Step is one command of a script. A variable that the script does not set stays as it is written.
type Step struct {
	Argv  []string
	Aside bool // it runs in a subshell, or for its output
}

// A launchReader notes the steps of the outermost script.
type launchReader struct {
	Launch
	asides  int
	printed func([]Step) string
}

// ReadLaunch reads a script whose $0 is name. Printed tells what the steps of a command substitution print, or else returns nothing.
func ReadLaunch(text, name string, printed func([]Step) string) (launch Launch) {
	l := &launchReader{printed: printed}
	r := &reader{counts: map[catalog.EffectKind]int{}, launch: l, variables: map[string]string{"HOME": "~", "0": name}}
	defer func() {
		if recover() != nil { // in a library's parser
			r.unreadable()
		}
		l.Reading, l.Downloads = r.Reading, r.downloaded
		launch = l.Launch
	}()
	r.nested(text, r.shell)
	return launch
}

func (r *reader) inLaunch() bool { return r.launch != nil && r.nesting == 1 }

func (r *reader) noteStep(argv []string) {
	if r.inLaunch() && len(argv) > 0 {
		r.launch.Steps = append(r.launch.Steps, Step{argv, r.launch.asides > 0})
	}
}

func (r *reader) noteAssignment(name, value string) {
	if r.inLaunch() {
		r.launch.Assignments = append(r.launch.Assignments, name+"="+value)
	}
}

// aside marks the steps that are read until done is called. Done returns what they print, if that can be told.
func (r *reader) aside() (done func() string) {
	if !r.inLaunch() {
		return func() string { return "" }
	}
	l, first := r.launch, len(r.launch.Steps)
	l.asides++
	return func() string {
		l.asides--
		return l.printed(l.Steps[first:])
	}
}

// asWritten gives a launch the text of a variable whose value is not known, since whoever starts the script may know it.
func (s *script) asWritten(p *syntax.ParamExp, value string) string {
	if !s.inLaunch() || value != catalog.Unresolved && value != secretText || p.Param == nil {
		return value
	}
	known, set := s.variables[p.Param.Value]
	switch {
	case set && p.Exp != nil && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull):
		return known
	case set:
		return value
	}
	return s.text[p.Pos().Offset():p.End().Offset()]
}
