package eval

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var pythonFunctions = aliased(library{
	"importlib.import_module __import__":                       importDynamically,
	"pkgutil.iter_modules pkgutil.walk_packages":               iterModules,
	"importlib.resources.files":                                packageFiles,
	"os.getenv os.environ.get":                                 environment(null),
	"argparse.ArgumentParser":                                  newArgumentParser,
	"docstring_parser.parse":                                   parseDocstring,
	"mcp.server.fastmcp.utilities.func_metadata.func_metadata": functionMetadata,
	"zip":                             zip,
	"filter":                          filterBy,
	"next":                            firstItem,
	"itertools.chain.from_iterable":   func(m *machine, c call) value { return flatten(m, m.items(c.arg(0))) },
	"dict.fromkeys":                   fromKeys,
	"collections.defaultdict":         newDefaultDictionary,
	"collections.namedtuple":          newNamedTuple,
	"click.option":                    clickOption,
	"len":                             lengthOf,
	"str":                             toText,
	"bool":                            toBoolean,
	"int float":                       toNumber,
	"list tuple sorted reversed iter": newListOf,
	"set frozenset":                   newSet,
	"dict collections.OrderedDict":    newDictionary,
	"range":                           newRange,
	"enumerate":                       func(m *machine, c call) value { return m.listOf(m.enumerate(m.items(c.arg(0)))) },
	"map":                             func(m *machine, c call) value { return m.listOf(mapItems(m, m.items(c.arg(1)), c.arg(0))) },
	"itertools.chain":                 func(m *machine, c call) value { return flatten(m, c.rest(0)) },
	"all":                             func(m *machine, c call) value { return allTrue(m, m.items(c.arg(0))).value() },
	"any":                             anyTrue,
	"isinstance":                      func(m *machine, c call) value { return m.instanceOf(c.arg(0), c.arg(1)).value() },
	"issubclass":                      isSubclass,
	"callable inspect.isfunction inspect.ismethod inspect.isroutine": isKind[*function],
	"inspect.isclass":                    isKind[*class],
	"type":                               func(m *machine, c call) value { return m.member(c.arg(0), "__class__") },
	"getattr":                            getAttribute,
	"hasattr":                            hasAttribute,
	"setattr":                            func(m *machine, c call) value { m.setMember(c.arg(0), c.arg(1), c.arg(2)); return null },
	"dir":                                func(m *machine, c call) value { return m.listOf(m.entries(attributes(m, c.arg(0)), keyOnly)) },
	"vars":                               func(m *machine, c call) value { return attributes(m, c.arg(0)) },
	"globals":                            func(m *machine, _ call) value { return m.frame.scope.module.scope.variables },
	"inspect.getmembers":                 getMembers,
	"inspect.getdoc":                     func(m *machine, c call) value { return m.member(c.arg(0), "__doc__") },
	"staticmethod":                       withRole(staticMethod),
	"classmethod":                        withRole(classMethod),
	"property functools.cached_property": withRole(property),
	"functools.wraps":                    wraps,
	"functools.update_wrapper":           func(m *machine, c call) value { return m.call(wraps(m, with(c.arg(1))), c) },
	"functools.partial":                  bindArguments,
	"typing.cast":                        func(_ *machine, c call) value { return c.arg(1) },
	"asyncio.run copy.deepcopy copy.copy abc.abstractmethod":       first,
	"os.path.abspath os.path.realpath open types.MappingProxyType": first,
	"print":                            constant(null),
	"textwrap.dedent inspect.cleandoc": dedent,
	"json.loads yaml.safe_load":        parseTextOrFile,
	"json.load":                        func(m *machine, c call) value { return parseData(m, readText(m, with(c.arg(0)))) },
	"re.compile":                       newPattern,
	"re.sub":                           substitutePattern,
	"pathlib.Path os.path.join":        joinPaths(true),
	"os.path.dirname":                  dirname,
	"os.path.basename":                 basename,
	"os.path.exists":                   onPath(fileExists),
	"os.path.isdir":                    onPath(isFolder),
	"os.path.isfile":                   onPath(isFile),
	"os.listdir":                       onPath(readFolder),
})

var pathMethods = aliased(library{
	"resolve absolute open as_posix": receiver,
	"read_text read":                 readText,
	"exists":                         onPath(fileExists),
	"is_dir":                         onPath(isFolder),
	"is_file":                        onPath(isFile),
	"glob iterdir":                   onPath(glob),
	"joinpath":                       func(m *machine, c call) value { return joinPaths(true)(m, with(append([]value{c.this}, c.args...)...)) },
})

func newRange(m *machine, c call) value {
	from, fromKnown := c.arg(0).(num)
	to, toKnown := c.arg(1).(num)
	if len(c.args) == 1 {
		from, to, toKnown = 0, from, true
	}
	if !fromKnown || !toKnown || len(c.args) > 2 || !(to-from <= maxRounds) {
		return nil
	}
	numbers := m.newList()
	for i := range int(max(to-from, 0)) {
		m.push(numbers, item{from + num(i), always})
	}
	m.work(len(numbers.items))
	return numbers
}

func anyTrue(m *machine, c call) value {
	return m.anyOf(filter(m, m.items(c.arg(0)), &native{first})).value()
}

// whether returns the result of a test that says nothing about a value from outside the source.
func whether(v value, test func(value) bool) value {
	return likelihoodOver(v, func(v value) likelihood {
		if is[*term](v) {
			return maybe
		}
		return certainty(test(v))
	}).value()
}

func isKind[T value](_ *machine, c call) value {
	return whether(c.arg(0), is[T])
}

func isSubclass(_ *machine, c call) value {
	child, isClass := c.arg(0).(*class)
	if parent, ok := c.arg(1).(*class); ok && isClass {
		return boolean(slices.Contains(child.lineage, parent))
	}
	return nil
}

func getAttribute(m *machine, c call) value {
	return m.pairwise(c.arg(0), c.arg(1), func(of, name value) value {
		known, ok := name.(str)
		if !ok {
			return nil
		}
		if v := m.member(of, string(known)); v != undefined && !missing(of) {
			return v
		}
		return c.arg(2)
	})
}

func hasAttribute(m *machine, c call) value {
	return whether(getAttribute(m, with(c.arg(0), c.arg(1))), func(v value) bool { return v != undefined })
}

// attributes returns what dir() lists, with the values.
func attributes(m *machine, v value) value {
	var lineage []*class
	all := m.newObject()
	switch v := v.(type) {
	case *module:
		return m.namespace(v)
	case *class:
		lineage = v.lineage
	case *object:
		m.copyInto(all, v)
		if v.class != nil {
			lineage = v.class.lineage
		}
	default:
		return unknown
	}
	for _, c := range lineage {
		for name := range c.methods.all() {
			m.put(all, name, m.member(v, name))
		}
	}
	return all
}

func getMembers(m *machine, c call) value {
	members := m.entries(attributes(m, c.arg(0)), keyAndValue)
	if test := c.param(1, "predicate"); !missing(test) {
		members = filter(m, members, &native{func(m *machine, c call) value { return m.call(test, with(m.index(c.arg(0), num(1)))) }})
	}
	return m.listOf(members)
}

func withRole(r role) libraryFunction {
	return func(_ *machine, c call) value {
		if f, ok := c.arg(0).(*function); ok {
			f.role = r
		}
		return c.arg(0)
	}
}

func wraps(_ *machine, c call) value {
	wrapped, _ := likeliest[*function](c.arg(0))
	return &native{func(m *machine, c call) value {
		if wrapper, ok := c.arg(0).(*function); ok && wrapper != wrapped {
			wrapper.wraps = wrapped
			if wrapped == nil {
				m.setMember(wrapper, str("__name__"), unknown)
			}
		}
		return c.arg(0)
	}}
}

func bindArguments(m *machine, c call) value {
	f, ok := c.arg(0).(*function)
	if !ok || !m.allocate(termSize+itemSize*(len(f.bound)+len(c.args))) {
		return nil
	}
	bound := *f
	bound.bound, bound.boundNames = slices.Concat(f.bound, c.args[1:]), c.named
	return &bound
}

// parseTextOrFile allows for an open file, which is known by its path.
func parseTextOrFile(m *machine, c call) value {
	if content := readText(m, with(c.arg(0))); content != unknown {
		return parseData(m, content)
	}
	return parseData(m, c.arg(0))
}

func substitutePattern(m *machine, c call) value {
	if p := newPattern(m, with(c.arg(0))); p != nil {
		return replace(m, call{this: c.arg(2), args: []value{p, c.arg(1)}}, true)
	}
	return nil
}

func packageFiles(m *machine, c call) value {
	mod, ok := c.arg(0).(*module)
	if !ok {
		if mod, ok = importDynamically(m, c).(*module); !ok {
			return nil
		}
	}
	return str(rooted(m.packageFolder(mod)))
}

func iterModules(m *machine, c call) value {
	folder, prefix := textOf(m.index(c.param(0, "path"), num(0))), textOf(c.param(1, "prefix"))
	if folder == "" {
		return nil
	}
	return listFolder(m, folder, func(name string) value {
		stem, isSource := strings.CutSuffix(name, ".py")
		if stem == "__init__" || !isSource && !m.project.IsFile(unrooted(path.Join(folder, name, "__init__.py"))) {
			return nil
		}
		module, isPackage := m.newText(prefix+stem), boolean(!isSource) // a named tuple
		return assemble(m, []value{num(0), unknown, num(1), module, num(2), isPackage, str("name"), module, str("ispkg"), isPackage}, true)
	})
}

func glob(m *machine, folder string, c call) value {
	wanted, isText := c.arg(0).(str)
	if strings.Contains(string(wanted), "/") || len(wanted) > maxPattern {
		return nil
	}
	return listFolder(m, folder, func(name string) value {
		if matches, _ := path.Match(string(wanted), name); isText && !matches { // a bad pattern matches nothing
			return nil
		}
		return m.newText(path.Join(folder, name))
	})
}

func fromKeys(m *machine, c call) value {
	o := m.newObject()
	for _, key := range m.items(c.arg(0)) {
		m.under(key.likelihood, func() { m.setMember(o, key.value, c.arg(1)) })
	}
	return o
}

func newDefaultDictionary(m *machine, c call) value {
	o := m.newObject()
	o.factory = c.arg(0)
	return update(m, o, call{args: values(c.rest(1))})
}

// newNamedTuple returns a constructor of objects that have each field under its name and its place.
func newNamedTuple(m *machine, c call) value {
	fields := c.arg(1)
	if text, ok := fields.(str); ok && m.work(len(text)) {
		fields = m.textList(strings.Fields(strings.ReplaceAll(string(text), ",", " ")))
	}
	return &native{func(m *machine, c call) value {
		var parts []value
		for i, field := range m.items(fields) {
			v := c.param(i, textOf(field.value))
			parts = append(parts, num(i), v, field.value, v)
		}
		return assemble(m, parts, true)
	}}
}

// functionMetadata is the SDK's func_metadata(fn, skip_names), as far as the schema of the arguments.
func functionMetadata(m *machine, c call) value {
	f, ok := likeliest[*function](c.arg(0))
	if !ok {
		return nil
	}
	rest := *f
	rest.boundNames = m.newObject()
	for _, skipped := range m.items(c.param(1, "skip_names")) {
		m.setMember(rest.boundNames, skipped.value, null)
	}
	schema := &native{func(m *machine, _ call) value { return m.schemas.signatureSchema(&rest) }}
	return m.record("arg_model", m.record("model_json_schema", schema))
}

var docSection = regexp.MustCompile(`(?m)^\s*(:\w+[^:\n]*:|(Args|Arguments|Parameters|Returns|Raises):)`)

// parseDocstring is docstring_parser.parse, as far as the prose before the sections.
func parseDocstring(m *machine, c call) value {
	doc, ok := settle(c.arg(0)).(str)
	if !ok || !m.work(len(doc)/4) {
		return nil
	}
	parsed := m.record("description", str(strings.TrimSpace(docSection.Split(string(doc), 2)[0])))
	m.put(parsed, "returns", null)
	parsed.open = true
	return parsed
}
