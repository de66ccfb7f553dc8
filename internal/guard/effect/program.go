package effect

import (
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

//go:embed programs.txt
var programsText string

// A usage is one line of programs.txt, which explains the format.
type usage struct {
	subcommands, options [][]string // each a list of alternatives
	effects              []catalog.EffectKind
	operands             string // the name of an operandReader
	valued               []string
}

var programTable = sync.OnceValue(func() map[string][]usage {
	table, err := parsePrograms(programsText)
	if err != nil {
		panic(err) // a test parses the same text
	}
	return table
})

func parsePrograms(text string) (map[string][]usage, error) {
	table := map[string][]usage{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		pattern, meaning, ok := strings.Cut(line, " => ")
		words, u := strings.Fields(pattern), usage{}
		if !ok || len(words) == 0 {
			return nil, fmt.Errorf("programs.txt: %q is not of the form PATTERN => MEANING", line)
		}
		for _, w := range words[1:] {
			if w[0] == '-' {
				u.options = append(u.options, strings.Split(w, "|"))
			} else {
				u.subcommands = append(u.subcommands, strings.Split(w, "|"))
			}
		}
		for w := range strings.FieldsSeq(meaning) {
			switch name := strings.Trim(w, "<>"); {
			case w[0] == '-':
				u.valued = append(u.valued, w)
			case w[0] == '<':
				u.operands = name
			case slices.Contains(catalog.EffectKinds(), catalog.EffectKind(w)):
				u.effects = append(u.effects, catalog.EffectKind(w))
			default:
				return nil, fmt.Errorf("programs.txt: %q is neither an effect nor a kind of operand, in %q", w, line)
			}
		}
		for name := range strings.SplitSeq(words[0], "|") {
			table[name] = append(table[name], u)
		}
	}
	return table, nil
}

// A command is a program with its arguments, and what it is given as input, as far as that is known.
type command struct {
	argv  []string
	input string
}

// An invocation is a command, with its options told from its operands.
type invocation struct {
	command
	name     string // the program, and the subcommands that a usage has matched
	options  []option
	operands []string
	first    int // the index in argv of the first operand, or its length
	// unsure says that an unknown option stands before the first operand, which may be that option's value.
	unsure bool
}

type option struct{ name, value string }

// values returns those of the options with any of the names. A short one is found in a cluster such as -rf too.
func (v *invocation) values(names ...string) (values []string) {
	for _, o := range v.options {
		if slices.ContainsFunc(names, func(name string) bool {
			short := len(name) == 2 && !strings.HasPrefix(o.name, "--")
			abbreviated := len(o.name) > 4 && strings.HasPrefix(o.name, "--") && strings.HasPrefix(name, o.name)
			return o.name == name || short && strings.Contains(o.name[1:], name[1:]) || abbreviated
		}) {
			values = append(values, o.value)
		}
	}
	return values
}

func (v *invocation) has(names ...string) bool { return v.values(names...) != nil }

func invoke(c command, name string, valued []string) *invocation {
	v := &invocation{command: c, name: name, first: len(c.argv)}
	for i, literal := 1, false; i < len(c.argv); i++ {
		arg := c.argv[i]
		switch key, value, joined := strings.Cut(arg, "="); {
		case literal || len(arg) < 2 || arg[0] != '-':
			v.operands, v.first = append(v.operands, arg), min(v.first, i)
		case arg == "--":
			literal = true
		case joined && (arg[1] == '-' || slices.Contains(valued, key)):
			v.options = append(v.options, option{key, value})
		case slices.Contains(valued, arg) && i+1 < len(c.argv):
			i++
			v.options = append(v.options, option{arg, c.argv[i]})
		default:
			o := option{name: arg}
			// In a cluster, the first letter that takes a value takes the rest, or else the next argument.
			if at := strings.IndexFunc(arg[1:], func(r rune) bool { return slices.Contains(valued, "-"+string(r)) }); arg[1] != '-' && at >= 0 {
				if o = (option{arg[:at+2], arg[at+2:]}); o.value == "" && i+1 < len(c.argv) {
					i++
					o.value = c.argv[i]
				}
			} else if v.operands == nil && arg != "--no-pager" {
				v.unsure = true
			}
			v.options = append(v.options, o)
		}
	}
	return v
}

// match returns how many operands a usage's subcommands take up, or -1 if the usage is not this one.
func (u usage) match(v *invocation) (taken int) {
	if u.valued != nil || slices.ContainsFunc(u.options, func(names []string) bool { return !v.has(names...) }) {
		return -1
	}
	skipping := false
	for _, alternatives := range u.subcommands {
		if alternatives[0] == "..." {
			skipping = true
			continue
		} else if alternatives[0] == "$" && taken == len(v.operands) {
			continue
		}
		i := slices.IndexFunc(v.operands[taken:], func(operand string) bool {
			return slices.ContainsFunc(alternatives, func(pattern string) bool {
				matched, _ := path.Match(noSlash(pattern), noSlash(operand[:min(len(operand), 256)])) // a bad pattern matches nothing
				return matched
			})
		})
		if i < 0 || i > 0 && !skipping {
			return -1
		}
		taken, skipping = taken+i+1, false
	}
	return taken
}

// noSlash lets a * stand for slashes too.
func noSlash(s string) string { return strings.ReplaceAll(s, "/", "\x00") }

var versioned = regexp.MustCompile(`^(python|pip|ruby|php|perl)[\d.]+$`)

// programName returns the name by which the table knows a program, which is not that of a file in some other folder.
func programName(program string) string {
	if folder := path.Dir(program); strings.HasSuffix(folder, "bin") && (systemFolders.MatchString(program) || strings.Contains(folder, "venv") || strings.HasPrefix(folder, "/opt/")) || path.Base(program) == "toolward" {
		program = path.Base(program)
	}
	return versioned.ReplaceAllString(strings.TrimSuffix(program, ".exe"), "$1")
}

// run reads a command, and returns what it prints as far as that is known.
func (r *reader) run(c command) (output string) {
	if len(c.argv) == 0 {
		return ""
	}
	r.Commands = append(r.Commands, c.argv)
	name := programName(c.argv[0])
	usages := programTable()[name]
	var valued []string
	for _, u := range usages {
		valued = append(valued, u.valued...)
	}
	v := invoke(c, name, valued)
	if strings.Contains(c.argv[0], "venv") { // it is the project's copy, and may be anything
		r.add(catalog.RunsCode, c.argv[0])
	}
	for _, u := range usages {
		if taken := u.match(v); taken >= 0 {
			return r.use(u, v, taken, len(usages) > 1)
		}
	}
	return r.unknownProgram(v)
}

func (r *reader) use(u usage, v *invocation, taken int, hasVariants bool) string {
	// An argument that is not known could select another of the program's usages.
	hidden := slices.ContainsFunc(v.operands, func(operand string) bool { return strings.HasPrefix(operand, catalog.Unresolved) })
	if hasVariants && hidden || v.unsure && taken > 0 {
		r.add(catalog.Opaque, v.name)
		if verb := verbOf(v.verbWords()[min(1, len(v.verbWords())):]); verb == catalog.Destroys && slices.Contains(u.effects, catalog.Reads) {
			r.add(verb, v.name)
		}
	}
	v.name = strings.Join(append([]string{v.name}, v.operands[:taken]...), " ")
	subject := v.name
	for _, names := range u.options {
		subject += " " + names[slices.IndexFunc(names, func(name string) bool { return v.has(name) })]
	}
	if v.operands = v.operands[taken:]; slices.Contains(u.effects, catalog.Destroys) && len(v.operands) <= 4 {
		subject = strings.Join(append([]string{subject}, v.operands...), " ")
	}
	for _, kind := range u.effects {
		r.add(kind, subject)
	}
	if u.operands == "" {
		return r.mentions(v)
	}
	return operandReader(u.operands)(r, v)
}

// ControlsToolward reports whether an effect is that of a command with which a person approves calls or changes their protection.
func ControlsToolward(e catalog.Effect) bool {
	return e.Kind == catalog.GrantsAccess && strings.HasPrefix(e.Subject, "toolward ")
}

// unknownProgram reads a command that is not in the table, by what its words say.
func (r *reader) unknownProgram(v *invocation) string {
	switch program := v.argv[0]; {
	case strings.Contains(program, fetchedText):
		r.add(catalog.RunsFetchedCode, catalog.Unresolved)
	case strings.Contains(program, "/"):
		r.script(program)
	default:
		r.add(catalog.Opaque, v.name)
	}
	if slices.ContainsFunc(append(v.verbWords(), pathvalue.Words(strings.ToLower(path.Base(v.argv[0])))...), func(w string) bool { return destroyVerbs[w] }) {
		r.add(catalog.Destroys, strings.Join(v.argv[:min(len(v.argv), 3)], " "))
	}
	return r.mentions(v)
}

// verbWords returns the words of the first few operands, as long as they are spelled like subcommands.
func (v *invocation) verbWords() (words []string) {
	for _, operand := range v.operands[:min(len(v.operands), 5)] {
		if len(operand) < 64 && !strings.ContainsAny(operand, " /.=") {
			words = append(words, pathvalue.Words(operand)...)
		}
	}
	return words
}
