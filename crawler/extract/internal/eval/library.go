package eval

import (
	"cmp"
	"path"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A libraryFunction stands in for a function of a standard library. A nil result means that it is not known.
type libraryFunction = func(m *machine, c call) value

type library = map[string]libraryFunction

// A standardLibrary is all that the machine knows of the languages' own functions and methods.
// The machine holds it, because the entries lead back to the machine's methods.
type standardLibrary struct {
	functions                                                             map[syntax.Language]library // by import path
	operations                                                            map[syntax.Kind]libraryFunction
	textMethods, listMethods, mapMethods, patternMethods, functionMethods library
	builderMethods, pathMethods, atomicMethods, compilerHelpers           library
}

var standard = standardLibrary{
	functions:   map[syntax.Language]library{syntax.JavaScript: scriptFunctions, syntax.Python: pythonFunctions, syntax.Go: goFunctions},
	operations:  map[syntax.Kind]libraryFunction{syntax.Lookup: lookupOK, syntax.Assert: assertType, syntax.Failed: failed, syntax.Tagged: tagged},
	textMethods: textMethods, listMethods: listMethods, mapMethods: mapMethods, patternMethods: patternMethods, functionMethods: functionMethods,
	builderMethods: builderMethods, pathMethods: pathMethods, atomicMethods: atomicMethods, compilerHelpers: compilerHelpers,
}

// aliased spreads keys such as "push append" into an entry for each name.
func aliased(table library) library { return spread(table) }

func (m *machine) libraryFunction(t *term) libraryFunction {
	if t.isCall {
		return nil
	}
	language := m.language()
	if run := m.library.functions[language][t.path]; run != nil {
		return run
	}
	if t.origin == "tslib" {
		return m.library.compilerHelpers[t.name]
	}
	return m.library.functions[language]["*."+t.name]
}

// knownMember returns the value of a library's variable, or nil.
func knownMember(m *machine, path string) value {
	file := rooted(m.frame.scope.file)
	switch path {
	case "import.meta.url", "import.meta.filename":
		return str(file)
	case "import.meta.dirname":
		return m.global(m.frame.scope, "__dirname")
	case "process.argv":
		return commandLine(m, 2)
	case "sys.argv":
		return commandLine(m, 1)
	case "typing.TYPE_CHECKING":
		return boolean(false)
	case "path.sep", "os.sep":
		return str("/")
	}
	return nil
}

func first(_ *machine, c call) value    { return c.arg(0) }
func receiver(_ *machine, c call) value { return c.this }

func constant(v value) libraryFunction { return func(*machine, call) value { return v } }

// environment reads a variable that is not set unless the user sets it.
func environment(unset value) libraryFunction {
	return func(m *machine, c call) value {
		if fallback := c.param(1, "default"); fallback != undefined {
			return m.variableOr(textOf(c.arg(0)), fallback)
		}
		return m.variableOr(textOf(c.arg(0)), unset)
	}
}

// asFunction makes f(x, ...) of the method x.f(...).
func asFunction(method string) libraryFunction {
	return func(m *machine, c call) value {
		return m.across(m.present(c.arg(0)), func(v value) value {
			if is[*term](v) || missing(v) {
				return nil
			}
			return m.callMethod(v, method, call{args: c.args[1:], named: c.named})
		})
	}
}

// root is where the program finds the project's top folder, which is also its working directory.
// It is not "/", at which a search upwards for package.json would stop.
const root = "/package"

func rooted(name string) string { return path.Join(root, name) }

// unrooted returns a path of the program as one of the project. One that lies outside starts with "..".
func unrooted(name string) string {
	name = strings.TrimPrefix(name, "file://")
	if !path.IsAbs(name) {
		name = rooted(name)
	}
	if rest, inside := strings.CutPrefix(path.Clean(name)+"/", root+"/"); inside {
		return path.Clean(rest)
	}
	return path.Join("..", name)
}

func readFile(m *machine, name string) value {
	if !m.work(10+len(name)/16) || !m.project.IsFile(unrooted(name)) {
		return unknown
	}
	return str(m.project.Text(unrooted(name)))
}

// onPath makes a function of a path, which is its receiver or else its first argument.
func onPath(f func(m *machine, name string, c call) value) libraryFunction {
	return func(m *machine, c call) value {
		subject := c.this
		if !is[str](subject) {
			subject = c.arg(0)
		}
		return m.across(subject, func(v value) value {
			if name, ok := v.(str); ok && len(name) <= 4096 && m.work(len(name)/16) {
				return f(m, string(name), c)
			}
			return nil
		})
	}
}

var (
	dirname  = onPath(func(_ *machine, name string, _ call) value { return str(path.Dir(name)) })
	extname  = onPath(func(_ *machine, name string, _ call) value { return str(path.Ext(name)) })
	basename = onPath(func(_ *machine, name string, c call) value {
		return str(strings.TrimSuffix(path.Base(name), textOf(c.arg(1))))
	})
	readText = onPath(func(m *machine, name string, _ call) value { return readFile(m, name) })
)

// fileExists leaves open whether a file outside the project will be there. One inside is not, unless the user adds it.
func fileExists(m *machine, name string, _ call) value {
	if _, isFolder := m.project.Folder(unrooted(name)); isFolder || m.project.IsFile(unrooted(name)) {
		return boolean(true)
	}
	if !strings.HasPrefix(unrooted(name), "..") {
		return rarely.value()
	}
	return nil
}

func isFolder(m *machine, name string, _ call) value {
	_, ok := m.project.Folder(unrooted(name))
	if !ok && !m.project.IsFile(unrooted(name)) {
		return nil
	}
	return boolean(ok)
}

func isFile(m *machine, name string, c call) value {
	return m.truth(orUnknown(isFolder(m, name, c))).not().value()
}

// listFolder returns a view of each name in a folder that keep accepts.
func listFolder(m *machine, folder string, view func(name string) value) value {
	names, ok := m.project.Folder(unrooted(folder))
	if !ok {
		return nil
	}
	listing := m.newList()
	for _, name := range names {
		if !m.work(4) {
			break
		}
		if v := view(name); v != nil {
			m.push(listing, item{v, always})
		}
	}
	return listing
}

// joinPaths joins its arguments. With restart, a rooted one replaces those before it.
func joinPaths(restart bool) libraryFunction {
	return func(m *machine, c call) value {
		var joined value = str("")
		for _, part := range c.args {
			joined = m.pairwise(joined, part, func(x, y value) value {
				base, baseKnown := x.(str)
				more, moreKnown := y.(str)
				switch {
				case moreKnown && restart && strings.HasPrefix(string(more), "/"):
					return more
				case baseKnown && moreKnown:
					return m.newText(path.Join(string(base), string(more)))
				}
				return m.spellPath(x, y)
			})
		}
		return joined
	}
}

// importDynamically imports a module whose name is computed.
func importDynamically(m *machine, c call) value {
	s := cmp.Or(c.scope, m.frame.scope)
	return m.across(c.arg(0), func(v value) value {
		specifier, ok := v.(str)
		if !ok {
			m.importing[s.module.language] = true
			return nil
		}
		if base, ok := settle(c.param(1, "package")).(str); ok && strings.HasPrefix(string(specifier), ".") {
			specifier = base + specifier
		}
		return m.importModule(s, string(specifier))
	})
}
