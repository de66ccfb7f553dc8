package eval

import (
	"cmp"
	"path"
	"strings"
)

var scriptFunctions = aliased(library{
	"require import":       importDynamically,
	"module.createRequire": constant(&native{importDynamically}),
	"Object.keys Object.getOwnPropertyNames Reflect.ownKeys": entriesOf(keyOnly),
	"Object.values":         entriesOf(valueOnly),
	"Object.entries":        entriesOf(keyAndValue),
	"Object.fromEntries":    newDictionary,
	"Object.assign":         assignAll,
	"Object.create":         func(m *machine, c call) value { return m.clone(c.arg(0)) },
	"Object.getPrototypeOf": prototypeOf,
	"Object.defineProperty": defineProperty,
	"Object.hasOwn Object.prototype.hasOwnProperty.call":                    func(m *machine, c call) value { return m.contains(c.arg(0), c.arg(1)).value() },
	"Object.freeze Object.seal structuredClone Promise.resolve Promise.all": first,
	"url.fileURLToPath url.pathToFileURL path.normalize fs.realpathSync":    first,
	"require.context":            requireContext,
	"import.meta.webpackContext": webpackContext,
	"import.meta.glob":           importGlob,
	"Promise.allSettled":         allSettled,
	"Array.from":                 arrayFrom,
	"Array.isArray": func(m *machine, c call) value {
		return m.instanceOf(c.arg(0), m.external("Array", globalOrigin)).value()
	},
	"Set":                                newSet,
	"Map WeakMap":                        newMap,
	"String":                             toText,
	"Boolean":                            toBoolean,
	"Number parseInt parseFloat":         toNumber,
	"RegExp":                             newPattern,
	"URL":                                newURL,
	"JSON.parse yaml.parse js-yaml.load": func(m *machine, c call) value { return parseData(m, c.arg(0)) },
	"JSON.stringify":                     constant(unknown),
	"console.log console.error console.warn console.info console.debug": constant(undefined),
	"process.cwd":                      constant(str(root)),
	"path.join":                        joinPaths(false),
	"path.resolve":                     joinPaths(true),
	"path.dirname":                     dirname,
	"path.basename":                    basename,
	"path.extname":                     extname,
	"fs.readFileSync fs.readFile":      readText,
	"fs.existsSync":                    onPath(fileExists),
	"fs.readdirSync fs.readdir":        onPath(readFolder),
	"fs.statSync fs.stat fs.lstatSync": onPath(func(m *machine, name string, _ call) value { return folderEntry(m, name) }),
	"*.zodToJsonSchema *.toJSONSchema *.toJsonSchemaCompat zod-to-json-schema": convertZod,
	"minimist":       func(m *machine, _ call) value { return m.fresh() },
	"Deno.env.get":   environment(undefined),
	"util.parseArgs": parseArguments,
	"dedent":         dedent,
})

var functionMethods = library{
	"call": func(m *machine, c call) value { return m.call(c.this, call{this: c.arg(0), args: values(c.rest(1))}) },
	"apply": func(m *machine, c call) value {
		return m.call(c.this, call{this: c.arg(0), args: values(m.items(c.arg(1)))})
	},
	"bind": bindFunction,
}

// Compilers and bundlers write these into their output. Their own code is all reflection.
var compilerHelpers = aliased(library{
	"__importStar __toESM __toCommonJS _interopRequireWildcard": first,
	"__importDefault _interopRequireDefault":                    importDefault,
	"__exportStar":                                              func(m *machine, c call) value { m.exportAll(c.arg(0), c.arg(1)); return undefined },
	"__reExport":                                                func(m *machine, c call) value { m.exportAll(c.arg(1), c.arg(0)); return undefined },
	"__require":                                                 importDynamically,
	"__name":                                                    first,
	"__publicField":                                             func(m *machine, c call) value { m.setMember(c.arg(0), c.arg(1), c.arg(2)); return c.arg(2) },
	"__assign __spreadValues __spreadProps":                     assignAll,
	"__awaiter":                                                 await(3),
	"__async":                                                   await(2),
	"__decorate":                                                decorateCompiled,
})

func entriesOf(pick view) libraryFunction {
	return func(m *machine, c call) value { return m.listOf(m.entries(c.arg(0), pick)) }
}

func assignAll(m *machine, c call) value {
	target := c.arg(0)
	for _, source := range c.rest(1) {
		if o, ok := target.(*object); ok {
			m.copyInto(o, source.value)
			continue
		}
		for key, member := range m.clone(source.value).all() {
			m.setMember(target, str(key), member.value)
		}
	}
	return target
}

func prototypeOf(_ *machine, c call) value {
	if o, ok := c.arg(0).(*object); ok && o.class != nil {
		return o.class.methods
	}
	return nil
}

func defineProperty(m *machine, c call) value {
	v := m.member(c.arg(2), "value")
	if get, ok := m.member(c.arg(2), "get").(*function); ok && m.allocate(2*termSize) {
		getter, code := *get, *get.code
		code.Getter, getter.code = true, &code
		v = &getter
	}
	m.setMember(c.arg(0), c.arg(1), v)
	return c.arg(0)
}

func arrayFrom(m *machine, c call) value {
	if c.arg(1) == undefined {
		return newListOf(m, c)
	}
	return m.listOf(mapItems(m, m.items(c.arg(0)), c.arg(1)))
}

// allSettled takes every promise to be kept, since a promise is the same as its result.
func allSettled(m *machine, c call) value {
	return m.listOf(mapItems(m, m.items(c.arg(0)), &native{func(m *machine, c call) value {
		return assemble(m, []value{str("status"), str("fulfilled"), str("value"), c.arg(0)}, true)
	}}))
}

func newMap(m *machine, c call) value {
	o := m.newObject()
	o.isMap = true
	return update(m, o, c)
}

func newPattern(m *machine, c call) value {
	if source, ok := c.arg(0).(str); ok {
		return compile(m, string(source), textOf(c.arg(1)))
	}
	return nil
}

// newURL knows only a file's place beside a module.
func newURL(m *machine, c call) value {
	relative, isText := c.arg(0).(str)
	if base, ok := c.arg(1).(str); ok && isText && strings.HasPrefix(string(base), "/") {
		return m.newText(path.Join(path.Dir(string(base)), string(relative)))
	}
	return nil
}

func readFolder(m *machine, folder string, c call) value {
	withTypes := m.member(c.arg(1), "withFileTypes") == boolean(true)
	return listFolder(m, folder, func(name string) value {
		if withTypes {
			return folderEntry(m, path.Join(folder, name))
		}
		return str(name)
	})
}

func folderEntry(m *machine, name string) value {
	entry := m.record("name", str(path.Base(name)))
	m.put(entry, "isDirectory", &native{constant(isFolder(m, name, call{}))})
	m.put(entry, "isFile", &native{constant(isFile(m, name, call{}))})
	entry.open = true
	return entry
}

func tagged(m *machine, c call) value {
	if c.arg(1) == str("raw") {
		return c.arg(0)
	}
	return dedent(m, c)
}

func bindFunction(m *machine, c call) value {
	bound := *c.this.(*function)
	if !m.allocate(termSize + itemSize*(len(bound.bound)+len(c.args))) {
		return nil
	}
	bound.this = cmp.Or(bound.this, c.arg(0))
	bound.bound = append(bound.bound[:len(bound.bound):len(bound.bound)], values(c.rest(1))...)
	return &bound
}

func importDefault(m *machine, c call) value {
	if o, ok := c.arg(0).(*object); ok && o.get("default") != nil {
		return o
	}
	return m.record("default", c.arg(0))
}

// await runs the generator that a compiler made of an async function, which is the argument at that place.
func await(place int) libraryFunction {
	return func(m *machine, c call) value {
		f, ok := c.arg(place).(*function)
		if !ok {
			return unknown
		}
		plain := *f
		plain.role = property // which gives what it returns, not what it yields
		return m.apply(&plain, call{this: c.arg(0), args: values(m.items(c.arg(1)))})
	}
}

// decorateCompiled is __decorate(decorators, target, key).
func decorateCompiled(m *machine, c call) value {
	if key, ok := c.arg(2).(str); ok {
		for _, decorator := range m.items(c.arg(0)) {
			m.observer.noticeDecorator(decorator.value, call{args: []value{m.member(c.arg(1), string(key))}, node: c.node, scope: c.scope})
		}
	}
	return c.arg(1)
}

// convertZod stands in for the libraries that make JSON Schema of a zod expression.
func convertZod(m *machine, c call) value {
	if t, ok := settle(c.arg(0)).(*term); ok && t.isZod() {
		return m.schemas.zodSchema(t, 0)
	}
	return nil
}
