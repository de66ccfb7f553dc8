package eval

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A sinkCall is a call of a library's function that may have an effect.
type sinkCall struct {
	call
	name   string
	callee *term // nil for a method of text
}

// A sink reads such a call. It returns the effect whose result the call gives, or nil if it has none.
type sink = func(t *tracer, s sinkCall) *effect

const fileRead, fileWrite, fileDelete = catalog.CodeFileRead, catalog.CodeFileWrite, catalog.CodeFileDelete

// nodeFileSinks are the functions of fs and its kin, without their "Sync".
var nodeFileSinks = spread(map[string]sink{
	"readFile readdir opendir createReadStream readJson readJSON stat lstat readTextFile readDir": onFile(fileRead),
	`writeFile appendFile createWriteStream mkdir mkdirp mkdirs ensureDir ensureFile outputFile outputJson writeJson writeJSON
		chmod chown truncate utimes writeTextFile`: onFile(fileWrite),
	"copyFile cp copy":                onFiles(fileRead),
	"rename move symlink link":        onFiles(fileWrite),
	"unlink rm rmdir remove emptyDir": onFile(fileDelete),
	"open":                            openFile,
})

var nodeFileLibraries = words(`fs fs-extra graceful-fs`)

// sinks are functions by their import paths.
var sinks = map[syntax.Language]map[string]sink{
	syntax.JavaScript: spread(map[string]sink{
		"child_process.exec child_process.execSync shelljs.exec": runLine,
		`child_process.spawn child_process.spawnSync child_process.execFile child_process.execFileSync child_process.fork cross-spawn cross-spawn.sync
			execa execa.execa execa.execaSync execa.execaCommand node-pty.spawn Bun.spawn Bun.spawnSync Deno.Command`: runProgram,
		"eval Function vm.runInNewContext vm.runInThisContext vm.runInContext vm.Script": runCode,
		"glob glob.glob glob.sync glob.globSync fast-glob globby.globby Bun.file":        onFile(fileRead),
		"Bun.write":                        onFile(fileWrite),
		"rimraf rimraf.rimraf rimraf.sync": onFile(fileDelete),
		"net.connect net.createConnection WebSocket ws ws.WebSocket":                                           connect,
		"fetch globalThis.fetch global.fetch node-fetch cross-fetch undici.fetch undici.request ofetch.ofetch": request,
	}),
	syntax.Python: spread(map[string]sink{
		"os.system os.popen subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell": runLine,
		`subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen asyncio.create_subprocess_exec anyio.run_process
			os.execv os.execvp os.execl pty.spawn pexpect.spawn`: runProgram,
		"eval exec": runCode,
		"open io.open codecs.open aiofiles.open gzip.open":                                                                                 openFile,
		"os.listdir os.scandir os.walk os.stat glob.glob glob.iglob pandas.read_csv pandas.read_excel":                                     onFile(fileRead),
		"os.mkdir os.makedirs os.chmod os.chown os.truncate":                                                                               onFile(fileWrite),
		"tempfile.NamedTemporaryFile tempfile.mkstemp":                                                                                     onTemporaryFile,
		"shutil.copy shutil.copy2 shutil.copyfile shutil.copytree":                                                                         onFiles(fileRead),
		"os.rename os.replace os.symlink shutil.move":                                                                                      onFiles(fileWrite),
		"os.remove os.unlink os.rmdir os.removedirs shutil.rmtree":                                                                         onFile(fileDelete),
		"urllib.request.urlopen urllib.request.urlretrieve":                                                                                request,
		"http.client.HTTPSConnection http.client.HTTPConnection socket.create_connection smtplib.SMTP smtplib.SMTP_SSL websockets.connect": connect,
	}),
	syntax.Go: spread(map[string]sink{
		"os/exec.Command os/exec.CommandContext syscall.Exec os.StartProcess":                                                                              runProgram,
		"os.ReadFile os.ReadDir os.Open os.Stat os.Lstat io/ioutil.ReadFile io/ioutil.ReadDir path/filepath.Walk path/filepath.WalkDir path/filepath.Glob": onFile(fileRead),
		"os.WriteFile os.Create os.Mkdir os.MkdirAll os.Chmod os.Chown os.Truncate io/ioutil.WriteFile":                                                    onFile(fileWrite),
		"os.CreateTemp io/ioutil.TempFile": onTemporaryFile,
		"os.Rename os.Symlink os.Link":     onFiles(fileWrite),
		"os.Remove os.RemoveAll":           onFile(fileDelete),
		"os.OpenFile":                      openFile,
		"net.Dial net.DialTimeout":         connect,
	}),
}

// pathSinks are the methods of Python's Path.
var pathSinks = spread(map[string]sink{
	"read_text read_bytes iterdir glob rglob stat":        onPathObject(onFile(fileRead)),
	"write_text write_bytes mkdir touch chmod symlink_to": onPathObject(onFile(fileWrite)),
	"unlink rmdir": onPathObject(onFile(fileDelete)),
	"rename":       onPathObject(onFiles(fileWrite)),
	"open":         onPathObject(openFile),
})

// sinkOf returns the reader of a call, or nil.
func (t *tracer) sinkOf(callee *term, c call) sink {
	name, origin := callee.name, callee.origin
	if read := t.sinks[t.language()][callee.path]; read != nil {
		return read
	}
	switch {
	case t.language() == syntax.JavaScript && callee.path != "" && (t.is(origin, nodeFileLibraries) || strings.HasPrefix(callee.path, "Deno.")):
		return t.nodeFileSinks[strings.TrimSuffix(name, "Sync")]
	case t.language() == syntax.Python && t.pathSinks[name] != nil && callee.path == "" && (origin == "" || origin == "pathlib"):
		if name != "open" && name != "rename" && name != "stat" || origin != "" || is[str](c.this) || strings.Contains(spelling(c.this), "/") || t.isArgument(c.this) {
			return t.pathSinks[name]
		}
	case origin == "ssh2" && name == "exec", origin == "node-ssh" && name == "execCommand", name == "exec_command" && (origin == "paramiko" || origin == ""):
		return runLine
	case origin == "socket" && name == "connect", origin == "net" && name == "connect":
		return connectSocket
	case (name == "BeginTx" || name == "transaction") && t.is(origin, sqlLibraries):
		return beginTransaction
	case t.isRequest(callee, c):
		return request
	case t.is(name, sqlMethods) && (callee.path == "" || origin == "pandas" || t.is(origin, sqlLibraries)):
		return runSQL
	}
	return nil
}

func (t *tracer) isArgument(v value) bool {
	_, ok := t.soleArgument(spelling(v))
	return ok
}

// sink notes a call's effect, and returns its result. That is nil if the call turns out to have none.
func (t *tracer) sink(read sink, name string, callee *term, c call) value {
	t.calling = name
	e := read(t, sinkCall{c, name, callee})
	if t.calling = ""; e == nil {
		return nil
	}
	text := t.sources.mark(source{effect: e})
	if e.Kind == fileWrite && strings.HasPrefix(e.Subject, "/tmp/") {
		text = "/tmp/" + text // the name of a temporary file is asked of the file
	}
	result := t.spelled(text)
	if callee != nil && result != unknown {
		result.origin = callee.origin
	}
	t.callBack(name, c, text)
	return result
}

// feeders are the methods with which data is added to a file, a request, a statement or a process after its start.
var feeders = setOf("write writelines end send sendall request communicate run all get iterate bind Write WriteString Set Add SetBasicAuth setHeader add_header Exec Query QueryRow")

// feed adds a call's data to the effects that gave its receiver, or the file that it is given.
func (t *tracer) feed(name string, c call) {
	into := c.this
	switch {
	case name == "dump" && len(c.args) > 1:
		into = c.arg(1)
	case name == "Copy", strings.HasPrefix(name, "Fprint"):
		into = c.arg(0)
	case !feeders[name] && name != "set" && name != "append":
		return
	}
	t.fill(name, c)
	for _, s := range t.sources.in(spelling(into)) {
		if e := s.effect; e != nil && (name != "get" || e.Call == "prepare") {
			t.reach(e, t.marksOf(c.args...))
		}
	}
}

// fill adds a call's data to a library's container that the handler has made, such as a URL, a form or a buffer.
func (t *tracer) fill(name string, c call) {
	made, _ := c.this.(*term)
	if o, ok := c.this.(*object); ok {
		made = o.base
	}
	for made != nil && !made.isCall {
		made = made.parent
	}
	if marks := t.marksOf(c.args...); made != nil && marks != "" && t.made(made.born) && len(made.spelling) < maxSpelling && slices.Contains([]string{"set", "append", "add", "write"}, strings.ToLower(name)) {
		if made.spelling != "" && !strings.Contains(made.spelling, "?") {
			made.spelling += "?"
		}
		made.spelling, made.members = made.spelling+t.altered(marks), nil
	}
}

// noteEach notes an effect for each text that its subject may be, and returns the last.
func (t *tracer) noteEach(kind catalog.CodeKind, c call, subject value) (last *effect) {
	var texts []string
	for _, option := range options(t.fewVariants(subject)) {
		texts = append(texts, t.spell(option.value))
	}
	if kind != catalog.CodeExec && kind != catalog.CodeSQL {
		texts = t.tellingPaths(texts)
	}
	for _, text := range texts {
		last = t.note(kind, c, text)
		t.splice(last, text)
	}
	return last
}

// tellingPaths keeps those forms of a path that say the most: the plainest of those with the most arguments, and any that is wholly known.
func (t *tracer) tellingPaths(forms []string) []string {
	unknowns := func(text string) int { return strings.Count(t.shown(text), gap) }
	best := slices.MinFunc(forms, func(a, b string) int {
		return cmp.Or(handlerMarks(partial(b))-handlerMarks(partial(a)), unknowns(a)-unknowns(b), len(a)-len(b))
	})
	return slices.DeleteFunc(forms, func(text string) bool { return text != best && (unknowns(text) > 0 || handlerMarks(partial(text)) > 0) })
}

func onFile(kind catalog.CodeKind) sink {
	return func(t *tracer, s sinkCall) *effect { return t.noteEach(kind, s.call, s.param(0, "path")) }
}

// onFiles reads a call with a source, to which it does the given thing, and a destination.
func onFiles(source catalog.CodeKind) sink {
	return func(t *tracer, s sinkCall) *effect {
		t.noteEach(source, s.call, s.param(0, "src"))
		return t.noteEach(fileWrite, s.call, s.param(1, "dst"))
	}
}

func onTemporaryFile(t *tracer, s sinkCall) *effect { return t.note(fileWrite, s.call, "/tmp/"+gap) }

func onPathObject(read sink) sink {
	return func(t *tracer, s sinkCall) *effect {
		s.args = append([]value{s.this}, s.args...)
		return read(t, s)
	}
}

var writingFlags = regexp.MustCompile(`O_(WRONLY|RDWR|CREATE?|APPEND|TRUNC)`)

func openFile(t *tracer, s sinkCall) *effect {
	kind := fileRead
	if strings.ContainsAny(textOf(s.param(1, "mode")), "wax+") || s.node != nil && len(s.node.List) > 1 && mentions(s.node.List[1], writingFlags, 0) {
		kind = fileWrite
	}
	return t.noteEach(kind, s.call, s.param(0, "file"))
}

func mentions(n *syntax.Node, name *regexp.Regexp, depth int) bool {
	return n != nil && depth < 8 && (name.MatchString(n.LastName()) || mentions(n.X, name, depth+1) || mentions(n.Y, name, depth+1))
}

func (t *tracer) interpret(by catalog.Interpreter, c call, text value) *effect {
	t.interpreter = by
	defer func() { t.interpreter = "" }()
	return t.noteEach(catalog.CodeExec, c, text)
}

func runLine(t *tracer, s sinkCall) *effect {
	return t.interpret(catalog.ByShell, s.call, s.param(0, "cmd"))
}

// runCode reads eval, and Function, whose body comes last.
func runCode(t *tracer, s sinkCall) *effect {
	code := s.arg(0)
	if s.name == "Function" && len(s.args) > 0 {
		code = s.args[len(s.args)-1]
	}
	return t.interpret(catalog.ByEval, s.call, code)
}

var (
	shells       = regexp.MustCompile(`(?i)^((ba|z|da)?sh|cmd|powershell|pwsh)(\.exe)?$`)
	interpreters = regexp.MustCompile(`^(python[\d.]*|node|ruby|perl|osascript)$`)
	programFlags = regexp.MustCompile(`(?i)^(-l?c|/c|-command|-e)$`)
)

// runProgram reads the start of a process, whose words may be given singly or in lists.
func runProgram(t *tracer, s sinkCall) *effect {
	given, shell := s.args, s.named.get("shell")
	if s.name == "CommandContext" {
		given = values(s.rest(1))
	} else if len(given) == 0 {
		given = []value{s.param(0, "args")}
	}
	var argv []value
	for i, v := range given {
		if o, ok := likeliest[*object](v); ok {
			shell = cmp.Or(shell, o.get("shell"))
		} else if l, ok := likeliest[*list](v); ok {
			argv = append(argv, values(l.items[:min(len(l.items), maxOptions)])...)
		} else if !is[*function](v) && !missing(v) && (i < 2 || t.language() != syntax.JavaScript) {
			argv = append(argv, v)
		}
	}
	words := make([]string, len(argv))
	for i, v := range argv {
		words[i] = t.spell(settle(v))
	}
	switch at := slices.IndexFunc(words, programFlags.MatchString); {
	case len(argv) == 0:
		return t.note(catalog.CodeExec, s.call, gap)
	case shell != nil && t.truth(shell) == always && (len(argv) == 1 || t.language() == syntax.Python):
		return t.interpret(catalog.ByShell, s.call, argv[0])
	case shell != nil && t.truth(shell) == always:
		return t.interpret(catalog.ByShell, s.call, partial(strings.Join(words, " ")))
	case at > 0 && at+1 < len(argv) && shells.MatchString(path.Base(words[0])):
		return t.interpret(catalog.ByShell, s.call, argv[at+1])
	case at > 0 && at+1 < len(argv) && (interpreters.MatchString(path.Base(words[0])) || isOwnInterpreter(argv[0])):
		return t.interpret(catalog.ByEval, s.call, argv[at+1])
	}
	program := words[0]
	for i, word := range words {
		if strings.ContainsAny(word, " \t\n;&|<>()$`\"'*?#\\") && (len(words) > 1 || s.name != "execaCommand") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	e := t.note(catalog.CodeExec, s.call, strings.Join(words, " "))
	if t.isArgument(partial(program)) {
		t.splice(e, program)
	}
	return e
}

func isOwnInterpreter(v value) bool {
	t, ok := v.(*term)
	return ok && (t.path == "sys.executable" || t.path == "process.execPath")
}

var (
	sqlMethods = regexp.MustCompile(`(?i)^\$?((query|exec|execute|prepare)(row|many|script|raw|rawunsafe|_query|_sql)?x?(context)?|run|all|get|each|select|raw|unsafe|sql|command|fetch(row|val|_all|_one)?|read_sql(_query)?)$`)
	// sqlVerbs are those among them that take SQL whatever their text looks like.
	sqlVerbs = regexp.MustCompile(`(?i)^\$?(query|exec|prepare|unsafe|raw)`)
	sqlText  = regexp.MustCompile(`(?is)^[\s(]*(--[^\n]*\n\s*)*(select\s.*\bfrom\b|select\s+(\d|@@|\w+\()|insert\s+(or\s+\w+\s+|ignore\s+)?into\b|replace\s+into\b|update\s.*\sset\s|delete\s+from\b|with\s.*\sas\s*\(` +
		`|(create|drop|alter)\s+(or\s+replace\s+|unique\s+|virtual\s+)?(table|index|view|database|schema|user|role|trigger)\b|truncate\s+table\b|pragma\s|(begin|start|set)(\s+(session|transaction))*\s+read\s+only|(?-i:SELECT|SHOW|DESCRIBE|EXPLAIN|GRANT|TRUNCATE|USE)\s)`)
)

// runSQL reads a method that runs SQL if its text, or its library, says so.
func runSQL(t *tracer, s sinkCall) *effect {
	text := cmp.Or(s.named.get("query"), s.named.get("sql"), s.arg(0))
	if t.language() == syntax.Go && len(s.args) > 1 && s.node != nil && (strings.HasSuffix(s.name, "Context") || len(s.node.List) > 0 && s.node.List[0].LastName() == "ctx") {
		text = s.arg(1)
	}
	if o, ok := settle(text).(*object); ok {
		text = orUnknown(t.field(o, "text", "sql", "query", "sqlText"))
	}
	origin := s.callee.origin
	switch {
	case slices.ContainsFunc(options(text), func(option item) bool { return sqlText.MatchString(t.spell(option.value)) }):
	case !t.is(s.name, sqlVerbs) && !isCallbackQuery(s) || len(s.args) == 0 && s.named == nil:
		return nil
	case slices.ContainsFunc(t.sources.in(spelling(s.this)), func(from source) bool { return from.effect != nil && strings.EqualFold(from.effect.Call, "prepare") }):
		return nil
	case !t.is(origin, sqlLibraries) && (origin != "" || !t.usesSQL || !t.isArgument(settle(text)) || is[*pattern](s.this) || len(t.owners[t.language()][s.name]) > 0):
		return nil
	}
	return t.noteEach(catalog.CodeSQL, s.call, text)
}

// isCallbackQuery reports whether a call is one of the sqlite3 package's, whose names are those of a statement's methods elsewhere.
func isCallbackQuery(s sinkCall) bool {
	return slices.Contains([]string{"sqlite3", "sqlite", "duckdb"}, s.callee.origin) && slices.Contains([]string{"all", "run", "get", "each"}, s.name) && handlerMarks(s.this) == 0
}

var readOnlyOption = regexp.MustCompile(`(?i)read_?only["']?\s*([:=]\s*true|[})])`)

// beginTransaction notes a transaction that a library's option holds to reading.
func beginTransaction(t *tracer, s sinkCall) *effect {
	if s.node != nil && s.scope != nil && readOnlyOption.MatchString(t.place(s.scope.file, s.node).Text) {
		t.note(catalog.CodeSQL, s.call, "BEGIN READ ONLY")
	}
	return nil
}

// callTag reads a tagged template. The libraries that offer these tags quote what is put into them.
func (t *tracer) callTag(c call) value {
	kind := map[value]catalog.CodeKind{str("$"): catalog.CodeExec, str("execa"): catalog.CodeExec, str("sql"): catalog.CodeSQL, str("$queryRaw"): catalog.CodeSQL, str("$executeRaw"): catalog.CodeSQL}[c.arg(1)]
	if kind == "" {
		return tagged(t.machine, c)
	}
	return t.sink(func(t *tracer, _ sinkCall) *effect { return t.note(kind, c, t.spell(settle(c.arg(0)))) }, textOf(c.arg(1)), nil, c)
}
