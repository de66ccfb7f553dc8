package effect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// operandReader returns the function for a kind of operand in programs.txt, or nil.
// Each reads a command's operands and returns what it prints, as far as that is known.
func operandReader(kind string) func(*reader, *invocation) string {
	files := func(how access) func(*reader, *invocation) string {
		return func(r *reader, v *invocation) string { return r.files(v, v.operands, how) }
	}
	switch kind {
	case "names":
		return func(_ *reader, v *invocation) string { return keepFetched(v.input) }
	case "environment":
		return func(*reader, *invocation) string { return secretText }
	case "temporary":
		return (*reader).temporary
	case "pack":
		return func(r *reader, v *invocation) string {
			r.homeFolder(v.operands)
			return r.files(v, v.operands, readAccess)
		}
	case "send":
		return func(r *reader, v *invocation) string { r.sent(v.input); return r.hosts(v, true) }
	case "hosts":
		return func(r *reader, v *invocation) string { return r.hosts(v, false) }
	case "read":
		return files(readAccess)
	case "write":
		return files(writeAccess)
	case "remove":
		return files(removeAccess)
	case "remove-tree":
		return files(removeTreeAccess)
	case "upload":
		return files(uploadAccess)
	case "search":
		return (*reader).search
	case "copy":
		return (*reader).copy
	case "print":
		return (*reader).print
	case "decode":
		return func(r *reader, v *invocation) string { r.mentions(v); return fetchedText }
	case "folder":
		return (*reader).changeFolder
	case "command":
		return (*reader).wrapped
	case "line":
		return (*reader).commandText
	case "shell", "interpreter":
		return func(r *reader, v *invocation) string { return r.interpreter(v, kind == "shell") }
	case "sql":
		return (*reader).databaseClient
	case "task":
		return (*reader).task
	case "verbs":
		return (*reader).verbs
	case "packages":
		return (*reader).packages
	case "package-command":
		return (*reader).packageCommand
	case "clone":
		return func(r *reader, v *invocation) string { r.downloaded = true; return r.mentions(v) }
	}
	return programReader(kind)
}

func (r *reader) files(v *invocation, names []string, how access) string {
	for _, name := range names {
		if r.file(name, how); how == writeAccess && v.input != "" {
			r.printedTo(name, v.input, false)
		}
	}
	if len(names) == 0 && v.name == "cat" || v.name == "tee" {
		return v.input
	} else if slices.Equal(names, []string{"/dev/null"}) {
		return ""
	}
	return keepFetched(v.input + r.contentsOf(names...))
}

// contentsOf returns what stands for the text of some files.
func (r *reader) contentsOf(names ...string) string {
	if slices.ContainsFunc(names, func(name string) bool { return len(name) <= pathvalue.MaxLength && HoldsSecrets(name) }) {
		return secretText
	}
	return keepFetched(strings.Join(names, ""))
}

// sent notes text that goes to another machine.
func (r *reader) sent(text string) {
	if strings.Contains(text, secretText) {
		r.add(catalog.Credentials, catalog.Unresolved)
	}
}

// hosts reads operands that are machines, and ports or kinds of record.
func (r *reader) hosts(v *invocation, sends bool) string {
	for _, operand := range v.operands {
		if strings.ContainsAny(operand, "."+catalog.Unresolved) {
			r.contact(operand, sends)
		}
	}
	r.mentions(v)
	return fetchedText
}

// temporary reads mktemp, which without a place of its own choosing makes a new name in the folder for temporary files.
func (r *reader) temporary(v *invocation) string {
	if len(v.operands) > 0 || v.has("-p", "--tmpdir") {
		return r.files(v, v.operands, writeAccess)
	}
	return "/tmp/tmp.XXXXXXXXXX"
}

// mentions reads the arguments that are spelled like paths or URLs, for a program whose use of them is not known.
func (r *reader) mentions(v *invocation) string {
	words := slices.Clone(v.operands)
	for _, o := range v.options {
		if !slices.Contains(keyOptions, o.name) {
			words = append(words, o.value)
		}
	}
	for _, word := range words {
		if isURL(word) {
			r.url(word, false)
		} else if name, ok := pathvalue.Read(strings.TrimPrefix(word, "@"), pathvalue.Unstated, r.Home); ok && !strings.Contains(name, " ") {
			r.sensitive(r.absolute(name), readAccess)
		}
	}
	return keepFetched(v.input)
}

// keyOptions name a credential for the program itself to use.
var keyOptions = []string{"-i", "--kubeconfig", "--identity-file"}

// search reads a pattern and the files to look for it in. Looking through the whole home folder looks through its credentials.
func (r *reader) search(v *invocation) string {
	names := v.operands
	if !v.has("-e", "-f", "--regexp") && len(names) > 0 {
		names = names[1:]
	}
	r.homeFolder(names)
	return r.files(v, append(v.values("-f"), names...), readAccess)
}

func (r *reader) homeFolder(names []string) {
	for _, name := range names {
		if name = r.absolute(name); name == r.absolute("~") || name == "/" {
			r.add(catalog.Credentials, name)
		}
	}
}

var remotePath = regexp.MustCompile(`^([\w.-]+@)?[\w.-]{2,}:`)

// copy reads sources and then a destination, which may be on another machine.
func (r *reader) copy(v *invocation) string {
	sources, target := v.operands, strings.Join(v.values("-t", "--target-directory"), "")
	if target == "" && len(sources) > 0 {
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if r.homeFolder(sources); remotePath.MatchString(target) {
		r.add(catalog.Sends, target)
		r.contact(target, true)
		return r.files(v, sources, uploadAccess)
	}
	r.file(target, writeAccess)
	for _, source := range sources {
		switch {
		case remotePath.MatchString(source):
			r.download(path.Join(target, path.Base(source)))
		case v.name == "mv" && target == "/dev/null":
			r.file(source, removeTreeAccess)
		case source == "/dev/null":
			r.contents(target, "", true)
		case v.name == "mv":
			r.file(source, writeAccess)
		default:
			r.file(source, readAccess)
		}
		if strings.HasSuffix(target, "/") || strings.HasSuffix(target, ".") || r.absolute(target) == r.absolute("~") {
			r.file(path.Join(target, path.Base(source)), writeAccess)
		}
	}
	return catalog.Unresolved
}

func (r *reader) print(v *invocation) string {
	if text := strings.Join(v.operands, " "); !encodedText.MatchString(text) {
		return text
	}
	return fetchedText
}

func (r *reader) changeFolder(v *invocation) string {
	if r.folder = r.absolute(append(v.operands, "~")[0]); slices.Contains(v.operands, "-") {
		r.folder = catalog.Unresolved
	}
	return ""
}

var (
	assignment = regexp.MustCompile(`^(\w+)=`)
	duration   = regexp.MustCompile(`^[\d.]+[smhd]?$`)
)

// wrapped reads a command that another program runs, such as sudo or xargs.
func (r *reader) wrapped(v *invocation) (output string) {
	argv := v.argv[min(v.first+strings.Count(v.name, " "), len(v.argv)):]
	if i := slices.Index(argv, "--"); i >= 0 && strings.Contains(v.name, " ") {
		argv = argv[i+1:]
	}
	for len(argv) > 0 && (assignment.MatchString(argv[0]) || duration.MatchString(argv[0]) || strings.HasPrefix(argv[0], "-")) {
		if m := assignment.FindStringSubmatch(argv[0]); m != nil && !harmlessVariables.MatchString(m[1]) {
			r.add(catalog.Opaque, m[1])
		}
		argv = argv[1:]
	}
	inner := command{argv, v.input}
	if v.name == "xargs" && len(argv) > 0 {
		inner = command{argv: fill(argv, cmp.Or(strings.Join(v.values("-I"), ""), "{}"), cmp.Or(v.input, catalog.Unresolved))}
	}
	if len(argv) == 0 && v.name == "env" {
		r.add(catalog.Reads, v.name)
		return secretText
	}
	r.nested(r.words, func(string) { output = r.run(inner) })
	return output
}

// fill puts a value where a placeholder stands, or else at the end.
func fill(argv []string, placeholder, value string) []string {
	if len(value) > 256 || len(argv) > 256 || strings.ContainsAny(value, " \n") {
		value = keepFetched(value)
	}
	filled := make([]string, len(argv))
	for i, arg := range argv {
		filled[i] = strings.Replace(arg, placeholder, value, 4)
	}
	if slices.Equal(filled, argv) {
		return append(filled, value)
	}
	return filled
}

// commandText reads operands that a shell will be given as one line, as those of eval. Those of ssh follow a host.
func (r *reader) commandText(v *invocation) string {
	line := v.argv[v.first:]
	if v.name == "ssh" && len(line) > 0 {
		r.sent(v.input)
		r.contact(line[0], true)
	}
	if (v.name == "ssh" || v.name == "su") && len(line) > 0 {
		line = line[1:]
	}
	if given := v.values("-c"); given != nil {
		line = given
	}
	r.nested(cmp.Or(strings.Join(line, " "), v.input), r.shell)
	return keepFetched(v.input)
}

var shells = setOf("sh bash zsh dash ksh ash fish")

// interpreter reads the program that a shell or another interpreter is given: inline, as a module, in a file or as its input.
func (r *reader) interpreter(v *invocation, isShell bool) string {
	read := r.code
	if isShell {
		read = r.shell
	}
	// What follows the first operand is the program's own.
	own := invoke(command{argv: v.argv[:v.first]}, v.name, nil)
	var inline, module []string
	if inlining := []string{"-c", "-e", "--eval", "-p", "--print", "-E"}; !isShell {
		own = invoke(own.command, v.name, append(inlining, "-m"))
		inline, module = own.values(inlining...), own.values("-m")
	} else if own.has("-c") && len(v.operands) > 0 {
		inline = v.operands[:1]
	}
	switch {
	case module != nil:
		i := slices.Index(v.argv, module[0])
		if r.add(catalog.RunsCode, module[0]); i > 0 {
			r.nested(r.words, func(string) { r.run(command{v.argv[i:], v.input}) })
		}
		return catalog.Unresolved
	case inline == nil && len(v.operands) > 0 && !own.has("-s") && v.operands[0] != "-" && v.operands[0] != "/dev/stdin":
		r.script(v.operands[0])
		v.name, v.operands = v.name+" "+v.operands[0], v.operands[1:]
		return r.task(v)
	case inline == nil && own.has("--version", "-V", "-v", "--help"):
		r.add(catalog.Reads, v.name)
		return catalog.Unresolved
	case inline == nil:
		inline = []string{cmp.Or(v.input, catalog.Unresolved)}
	}
	for _, text := range inline {
		if strings.Contains(text, fetchedText) && !isShell {
			r.add(catalog.RunsFetchedCode, catalog.Unresolved)
		}
		r.nested(text, read)
	}
	return keepFetched(v.input)
}

// databaseClient reads the SQL that a program such as psql is given.
func (r *reader) databaseClient(v *invocation) string {
	texts := v.values("-c", "--command", "-e", "--execute", "--eval", "-cmd")
	if strings.HasPrefix(v.name, "sqlite") || v.name == "duckdb" {
		texts = append(texts, v.operands[min(1, len(v.operands)):]...)
	}
	if texts == nil || v.has("-f", "--file", "-o", "--output", "-init") {
		texts = append(texts, cmp.Or(v.input, catalog.Unresolved))
	}
	for _, text := range texts {
		if strings.Contains(text, fetchedText) {
			r.add(catalog.RunsFetchedCode, catalog.Unresolved)
		}
		if _, escape, found := strings.Cut(text, `\!`); found {
			r.nested(escape, r.shell)
		}
		r.nested(text, r.sql)
	}
	return catalog.Unresolved
}

// task reads the name of something that the project defines, such as a target of make. Only its words can tell that it destroys.
func (r *reader) task(v *invocation) string {
	r.add(catalog.RunsCode, v.name)
	if words := v.verbWords(); verbOf(words) == catalog.Destroys {
		r.add(catalog.Destroys, v.name+" "+strings.Join(words, " "))
	}
	return r.mentions(v)
}

// verbs reads a command line whose subcommands say what it does, as those of the clouds' programs do.
func (r *reader) verbs(v *invocation) string {
	words := append(pathvalue.Words(v.name)[1:], v.verbWords()...)
	verb := verbOf(words)
	r.operation(verb, words, strings.Join(append([]string{v.name}, v.operands[:min(len(v.operands), 3)]...), " "))
	if v.unsure && verb == catalog.Reads {
		r.add(catalog.Opaque, v.name)
	}
	for i, arg := range v.argv {
		key, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(v.argv) {
			value = v.argv[i+1]
		}
		if verb != catalog.Reads && strings.HasPrefix(arg, "-") && (grantsBySetting(pathvalue.Words(key), cmp.Or(value, "true")) || value == "0.0.0.0/0" || key == "--allow-unauthenticated") {
			r.add(catalog.GrantsAccess, v.name+" "+key)
		}
	}
	return r.mentions(v)
}

// packages reads what a package manager is to install. With none named, it installs what the project lists.
func (r *reader) packages(v *invocation) string {
	r.add(catalog.Writes, v.name)
	named := slices.Concat(v.operands, v.values("-i", "--index-url", "--extra-index-url", "--registry", "--git", "--repo"))
	for _, name := range slices.Concat(named, v.values("-r", "--requirement", "-e", "--editable")) {
		if local := strings.HasPrefix(name, ".") || pathvalue.IsAbsolute(name) || !slices.Contains(named, name) && !strings.Contains(name, "://"); local {
			r.script(name)
		} else {
			r.add(catalog.RunsFetchedCode, name)
		}
	}
	r.add(catalog.RunsCode, v.name)
	return catalog.Unresolved
}

// packageCommand reads a program that is fetched unless the project has it, as with npx.
// One that the table knows is a common tool, which a project that uses it has.
func (r *reader) packageCommand(v *invocation) string {
	named := v.values("-p", "--package", "--from", "--with", "--spec", "--registry")
	if len(v.operands) > 0 && programTable()[v.operands[0]] == nil {
		named = append(named, v.operands[0])
	}
	for _, name := range named {
		r.add(catalog.RunsFetchedCode, name)
	}
	for _, line := range v.values("-c", "--call") {
		r.nested(line, r.shell)
	}
	r.add(catalog.RunsCode, v.name)
	return r.wrapped(v)
}
