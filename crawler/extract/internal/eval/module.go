package eval

import (
	"path"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A module is a file of JavaScript or Python, or a package of Go.
type module struct {
	path     string
	language syntax.Language
	files    []*syntax.File
	scope    *scope
	stars    []value // modules whose names it takes over
	busy     bool    // being searched, in a cycle of stars
	methods  map[string][]*function
}

// globalOrigin is the origin of a name that nothing defines.
const globalOrigin = "<global>"

// external returns the one term for an import or a global.
func (m *machine) external(name, origin string) *term {
	key := moduleKey(m.language(), origin+" "+name)
	t := m.externals[key]
	if t == nil {
		m.allocate(termSize + len(key))
		t = &term{name: name, path: name, origin: origin}
		m.externals[key] = t
		m.observer.noticeImport(origin)
	}
	return t
}

func (m *machine) global(s *scope, name string) value {
	switch name {
	case "__dirname":
		return str(path.Dir(rooted(s.file)))
	case "__filename", "__file__":
		return str(rooted(s.file))
	case "super":
		return m.parentView(s)
	case "undefined":
		return undefined
	}
	return m.external(name, globalOrigin)
}

// importModule returns what an import gives: a module of the project, or a term.
func (m *machine) importModule(s *scope, specifier string) value {
	language, found := s.module.language, ""
	if !m.work(20+len(specifier)/4) || !m.descend() {
		return unknown
	}
	defer m.ascend()
	switch language {
	case syntax.JavaScript:
		specifier = strings.TrimPrefix(strings.TrimPrefix(specifier, "file://"), "node:")
		if path.IsAbs(specifier) {
			specifier = "/" + unrooted(specifier)
		}
		found = m.project.ResolveScript(s.file, specifier)
	case syntax.Python:
		found = m.project.ResolvePython(s.file, specifier)
	case syntax.Go:
		found = m.project.ResolveGo(specifier)
	}
	switch {
	case found == "" && language == syntax.Python && !strings.HasPrefix(specifier, "."):
		top, rest, _ := strings.Cut(specifier, ".")
		var v value = m.external(top, top)
		for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
			v = m.member(v, part)
		}
		return v
	case found == "":
		if strings.IndexAny(specifier, ".~#") == 0 && !strings.HasSuffix(specifier, ".json") || strings.HasPrefix(specifier, "@/") {
			m.importing[language] = true
			return m.external(specifier, "")
		}
		return m.external(strings.TrimSuffix(specifier, "/promises"), specifier)
	case language == syntax.JavaScript && syntax.LanguageOf(found) != language && path.Ext(found) != "":
		return m.importData(s, found)
	}
	mod := m.load(language, found, false)
	if language == syntax.JavaScript {
		return m.member(mod.scope.variables.get("module"), "exports")
	}
	return mod
}

// importData imports JSON, or text as bundlers allow.
func (m *machine) importData(s *scope, name string) value {
	key := "data " + name
	if m.modules[key] == nil {
		v := readFile(m, name)
		if path.Ext(name) == ".json" {
			v = parseData(m, v)
		}
		m.modules[key] = &module{scope: &scope{this: v, module: s.module}}
	}
	return m.modules[key].scope.this
}

func moduleKey(language syntax.Language, name string) string {
	return string('0'+rune(language)) + name
}

// load evaluates a module, once.
func (m *machine) load(language syntax.Language, name string, asMain bool) *module {
	key := moduleKey(language, name)
	if mod := m.modules[key]; mod != nil {
		return mod
	}
	if language == syntax.Python && !asMain {
		m.loadParentPackage(name)
		if m.modules[key] != nil {
			return m.modules[key]
		}
	}
	mod := &module{path: name, language: language}
	mod.scope = &scope{module: mod, file: name, variables: &object{}}
	m.modules[key], m.loaded = mod, append(m.loaded, mod)
	m.atTop(mod.scope, func() {
		if language == syntax.Go {
			m.loadPackage(mod)
			return
		}
		m.prepare(mod, asMain)
		if file := m.project.Parse(m.ctx, name); file != nil {
			mod.files = []*syntax.File{file}
			m.execTop(file.Body, mod.scope)
		}
	})
	return mod
}

func (m *machine) loadParentPackage(name string) {
	folder := path.Dir(strings.TrimSuffix(name, "/__init__.py"))
	if parent := path.Join(folder, "__init__.py"); parent != name && m.project.IsFile(parent) {
		m.load(syntax.Python, parent, false)
	}
}

// execTop goes on after a failure, and keeps some steps back for the later statements.
func (m *machine) execTop(statements []*syntax.Node, s *scope) {
	limit := m.stepLimit
	for _, n := range statements {
		m.stepLimit = limit - max(limit-m.steps, 0)/16
		m.exec(n, s)
	}
	m.stepLimit = limit
}

// prepare defines what a language gives each module.
func (m *machine) prepare(mod *module, asMain bool) {
	s := mod.scope
	if mod.language == syntax.JavaScript {
		exports := m.newObject()
		exports.born, s.this = 0, exports
		m.define(s, "exports", exports)
		m.define(s, "module", m.record("exports", exports))
		return
	}
	dotted := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(mod.path, ".py"), "/__init__"), "/", ".")
	m.define(s, "__name__", str(dotted))
	m.define(s, "__package__", str(strings.ReplaceAll(m.packageFolder(mod), "/", ".")))
	m.define(s, "__path__", m.newList(str(rooted(m.packageFolder(mod)))))
	m.define(s, "__file__", str(rooted(mod.path)))
	if asMain {
		m.define(s, "__name__", str("__main__"))
	}
}

// moduleName returns the name under which a Python module is imported.
func (m *machine) moduleName(mod *module) value {
	name := strings.TrimSuffix(strings.TrimSuffix(mod.path, ".py"), "/__init__")
	if at := strings.LastIndex("/"+name, "/src/"); at >= 0 && !m.project.IsFile(name[:at]+"src/__init__.py") {
		name = name[at+len("src/"):]
	}
	return str(strings.ReplaceAll(name, "/", "."))
}

func (m *machine) packageFolder(mod *module) string {
	if m.project.IsFile(mod.path) {
		return path.Dir(mod.path)
	}
	return mod.path
}

func (m *machine) export(n *syntax.Node, s *scope) {
	v := m.eval(n.X, s)
	switch {
	case s.module.language == syntax.Python:
		s.module.stars = append(s.module.stars, v)
		for _, name := range m.items(m.member(v, "__all__")) { // it may name submodules
			if name, ok := name.value.(str); ok {
				m.member(v, string(name))
			}
		}
	case n.Text != "":
		m.setMember(m.lookup(s, "exports"), str(n.Text), v)
	default:
		m.exportAll(v, m.lookup(s, "exports"))
	}
}

// exportAll hands on exports without reading them, since they may not be ready.
func (m *machine) exportAll(from, to value) {
	exports, ok := to.(*object)
	if !ok {
		return
	}
	source, ok := from.(*object)
	exports.open = exports.open || !ok || source.open
	for name, c := range source.all() {
		if m.work(1) && name != "default" && exports.get(name) == nil {
			m.put(exports, name, c.value)
		}
	}
}

// exported returns a name that a Python module has, or nil.
func (m *machine) exported(source value, name string) value {
	mod, ok := source.(*module)
	if !ok || mod.busy || !m.work(1) {
		return nil
	}
	if v := mod.scope.variables.get(name); v != nil {
		return m.force(v)
	}
	mod.busy = true
	defer func() { mod.busy = false }()
	for _, star := range mod.stars {
		if v := m.exported(star, name); v != nil {
			return v
		}
	}
	return nil
}

func (m *machine) moduleMember(mod *module, name string) value {
	if v := m.exported(mod, name); v != nil {
		return v
	}
	if mod.language != syntax.Python {
		return unknown
	}
	if name == "__dict__" {
		return m.namespace(mod)
	}
	if found := m.project.PythonModule(path.Join(m.packageFolder(mod), name)); found != "" && (path.Base(mod.path) == "__init__.py" || !m.project.IsFile(mod.path)) {
		return m.load(syntax.Python, found, false)
	}
	return undefined
}

// namespace returns all the names that a module has.
func (m *machine) namespace(mod *module) *object {
	names := m.newObject()
	for _, star := range mod.stars {
		m.copyInto(names, star)
	}
	m.copyInto(names, mod)
	return names
}

// defaultExport gives "default" its meaning for a CommonJS module: the module itself.
func (m *machine) defaultExport(n *syntax.Node, v value) value {
	if o, ok := v.(*object); ok && o.get("default") != nil || is[*term](v) {
		return m.member(v, n.Text)
	}
	return v
}
