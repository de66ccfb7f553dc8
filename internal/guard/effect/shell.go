package effect

import (
	"errors"
	"regexp"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/toolward/toolward/catalog"
)

const (
	// fetchedText stands for output that came from the network, or was decoded, and so may be anything.
	fetchedText = catalog.Unresolved + "fetched" + catalog.Unresolved
	// secretText stands for output that is likely to hold secrets.
	secretText = catalog.Unresolved + "secret" + catalog.Unresolved
	maxValue   = 4096 // bytes of a variable that are followed
	// maxDepth bounds the nesting of shell syntax, and maxFrames the parser's recursion on the way to it.
	maxDepth, maxFrames = 500, 5000
)

var errTooDeep = errors.New("nested too deeply")

// A shallowReader stops a parser that has recursed too far, since running out of stack cannot be recovered from.
type shallowReader struct{ *strings.Reader }

func (s shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(p)
}

// calledWithPath matches a function's call with a quoted path, as in another language. The path is an operand, and no command.
var calledWithPath = regexp.MustCompile(`(\w)\((['"][\w/~.$-]+['"])`)

// shell reads a command line or a script. A shell runs the lines before a syntax error, and another
// kind of shell may run them all, so after one each piece is read by itself.
func (r *reader) shell(text string) {
	err := r.parseShell(text)
	if errors.Is(err, errTooDeep) {
		r.unreadable()
	} else if err != nil {
		r.add(catalog.Opaque, "")
		for piece := range strings.FieldsFuncSeq(calledWithPath.ReplaceAllString(text, "$1 $2"), func(c rune) bool { return strings.ContainsRune("\n;&(){}", c) }) {
			if r.words = piece; r.parseShell(piece) != nil && strings.TrimSpace(piece) != "" {
				r.run(command{argv: strings.Fields(piece)})
			}
		}
	}
}

func (r *reader) parseShell(text string) error {
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err == nil {
		if r.variables == nil {
			r.variables = map[string]string{"HOME": r.absolute("~")}
		}
		(&script{r, text}).statements(file.Stmts)
	}
	return err
}

// A script is parsed shell text. Its methods return what the thing that they read prints, as far as that is known.
type script struct {
	*reader
	text string
}

func (s *script) statements(list []*syntax.Stmt) (output string) {
	for _, statement := range list {
		output = joinOutput(output, s.statement(statement, ""))
	}
	return output
}

func joinOutput(a, b string) string {
	switch {
	case a == fetchedText || b == fetchedText:
		return fetchedText
	case a == secretText || b == secretText:
		return secretText
	case a == "" || b == "":
		return a + b
	}
	return catalog.Unresolved
}

func (s *script) statement(statement *syntax.Stmt, input string) string {
	if s.depth++; s.depth > maxDepth {
		s.depth--
		s.unreadable()
		return catalog.Unresolved
	}
	defer func() { s.depth-- }()
	words := s.text[statement.Pos().Offset():max(statement.Pos().Offset(), statement.End().Offset())]
	var written []string
	for _, redirect := range statement.Redirs {
		s.words = words
		target := s.word(redirect.Word)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = s.word(redirect.Hdoc)
		case syntax.WordHdoc:
			input = target
		case syntax.RdrIn, syntax.DplIn:
			s.file(target, readAccess)
			input = s.contentsOf(target)
		default:
			if redirect.Op != syntax.DplOut || strings.Trim(target, "0123456789-") != "" {
				s.file(target, writeAccess)
				written = append(written, target)
			}
		}
		if strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/") {
			input = fetchedText
		}
	}
	s.words = words
	output := s.command(statement.Cmd, input)
	for _, name := range written {
		s.words = words
		s.printedTo(name, output, len(statement.Redirs) == 1 && statement.Redirs[0].Op == syntax.RdrOut)
	}
	return output
}

// printedTo reads output that goes to a file.
func (r *reader) printedTo(name, output string, whole bool) {
	switch {
	case harmless.MatchString(name):
	case output == fetchedText:
		r.download(name)
	default:
		r.contents(name, output, whole)
	}
}

// keepFetched returns what stands for text that is made from the given text: unknown, but still fetched or secret if that was.
func keepFetched(text string) string {
	if strings.Contains(text, fetchedText) {
		return fetchedText
	} else if strings.Contains(text, secretText) {
		return secretText
	}
	return catalog.Unresolved
}

func (s *script) command(node syntax.Command, input string) (output string) {
	switch node := node.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return s.call(node, input)
	case *syntax.BinaryCmd:
		if output = s.statement(node.X, input); node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			return s.statement(node.Y, output)
		}
		return joinOutput(output, s.statement(node.Y, input))
	case *syntax.Subshell:
		defer s.aside()()
		defer func(folder string) { s.folder = folder }(s.folder)
	case *syntax.FuncDecl, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CoprocClause:
		s.add(catalog.Opaque, "")
	}
	return s.within(node, input)
}

// within reads all the statements, assignments and words that a compound node holds.
func (s *script) within(node syntax.Node, input string) (output string) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch inner := inner.(type) {
		case *syntax.Stmt:
			output = joinOutput(output, s.statement(inner, input))
		case *syntax.Assign:
			s.assign(inner)
		case *syntax.WordIter:
			value := catalog.Unresolved
			for _, item := range inner.Items {
				if value = s.word(item); len(inner.Items) > 1 {
					s.file(value, readAccess)
					value = keepFetched(value)
				}
			}
			s.set(inner.Name.Value, value)
		case *syntax.Word:
			s.word(inner)
		default:
			return true
		}
		return false
	})
	return output
}

// harmlessVariables change nothing about what a program does to the world.
var harmlessVariables = regexp.MustCompile(`^([a-z]\w*|[A-Z]|LANG|LC_\w+|TZ|TERM|NO_COLOR|FORCE_COLOR|COLUMNS|CI)$`)

func (s *script) assign(a *syntax.Assign) {
	if a.Array != nil {
		s.within(a.Array, "")
	}
	if value := s.word(a.Value); a.Name != nil && !a.Naked {
		if !harmlessVariables.MatchString(a.Name.Value) || a.Index != nil {
			s.add(catalog.Opaque, a.Name.Value)
			if strings.Contains(value, " ") { // as in GIT_SSH_COMMAND
				s.harmIn(value, (*reader).shell)
			}
		}
		if a.Append || a.Array != nil {
			value = keepFetched(value)
		}
		s.noteAssignment(a.Name.Value, value)
		s.set(a.Name.Value, value)
	}
}

// set follows a variable for as long as it has one value, since it is not known which assignments run.
func (s *script) set(name, value string) {
	if old, had := s.variables[name]; had && old != value || len(value) > maxValue {
		value = keepFetched(old + value)
	}
	s.variables[name] = value
}

func (s *script) call(call *syntax.CallExpr, input string) string {
	words := s.words
	for _, a := range call.Assigns {
		s.assign(a)
	}
	var argv []string
	for _, w := range call.Args {
		if _, expands := w.Parts[0].(*syntax.ParamExp); expands && len(w.Parts) == 1 {
			argv = append(argv, strings.Fields(s.word(w))...)
		} else {
			argv = append(argv, s.word(w))
		}
	}
	s.words = words
	s.noteStep(argv)
	return s.run(command{argv, input})
}

var escaped = regexp.MustCompile(`(?s)\\(.)`)

// word returns the text that a word expands to, with catalog.Unresolved for what is not known. It reads the commands that the word runs.
func (s *script) word(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return s.parts(w.Parts, false)
}

func (s *script) parts(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				text.WriteString(quotedEscapes.Replace(part.Value))
			} else {
				text.WriteString(escaped.ReplaceAllString(part.Value, "$1"))
			}
		case *syntax.SglQuoted:
			if part.Dollar && encodedText.MatchString(part.Value) {
				text.WriteString(fetchedText)
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			text.WriteString(s.parts(part.Parts, true))
		case *syntax.ParamExp:
			text.WriteString(s.asWritten(part, s.parameter(part)))
		case *syntax.CmdSubst:
			text.WriteString(s.substitution(part.Stmts))
		case *syntax.ProcSubst:
			text.WriteString(keepFetched(s.substitution(part.Stmts)))
		default:
			s.add(catalog.Opaque, "")
			s.within(part, "")
			text.WriteString(catalog.Unresolved)
		}
		if text.Len() > maxProgram {
			s.unreadable()
			return catalog.Unresolved
		}
	}
	return text.String()
}

var (
	quotedEscapes  = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`")
	secretVariable = regexp.MustCompile(`SECRET|TOKEN|PASSWORD|(API|ACCESS|PRIVATE)_?KEY`)
	encodedText    = regexp.MustCompile(`\\(x[[:xdigit:]]|[0-7]{3}|u[[:xdigit:]]{4})`)
)

func (s *script) substitution(statements []*syntax.Stmt) string {
	defer func(folder, words string) { s.folder, s.words = folder, words }(s.folder, s.words)
	done := s.aside()
	output := s.statements(statements)
	if printed := done(); printed != "" && output != fetchedText {
		output = printed
	}
	if output != "" && len(output) <= maxValue {
		return output
	}
	return catalog.Unresolved
}

func (s *script) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		if p.Exp == nil || p.Exp.Op == syntax.OtherParamOps || p.Index != nil { // these can evaluate a variable's text
			s.add(catalog.Opaque, "")
		}
		s.within(p, "")
		return catalog.Unresolved
	}
	value, known := s.variables[p.Param.Value]
	switch {
	case p.Param.Value == "PWD" && s.folder != "":
		return s.folder
	case p.Param.Value == "IFS":
		return " "
	case !known && secretVariable.MatchString(p.Param.Value):
		return secretText
	case !known:
		return catalog.Unresolved
	}
	if s.expanded += len(value); s.expanded > maxProgram { // so that the work stays linear
		return keepFetched(value)
	}
	return value
}
