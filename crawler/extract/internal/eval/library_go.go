package eval

import (
	"cmp"
	"strconv"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var goFunctions = aliased(library{
	"len":    lengthOf,
	"append": appendTo,
	"copy":   copyItems,
	"delete": deleteKey,
	"string int int32 int64 uint float32 float64 any":                      first,
	"*.Ptr *.To *.ToPtr *.ToBoolPtr *.BoolPtr":                             first,
	"slices.Values slices.Collect slices.Sorted":                           newListOf,
	"slices.Clone slices.Compact":                                          newListOf,
	"slices.Concat":                                                        func(m *machine, c call) value { return flatten(m, c.rest(0)) },
	"slices.Contains":                                                      func(m *machine, c call) value { return m.contains(c.arg(0), c.arg(1)).value() },
	"slices.ContainsFunc":                                                  asFunction("some"),
	"slices.Sort slices.SortFunc sort.Slice sort.SliceStable sort.Strings": constant(null),
	"slices.DeleteFunc":                                                    deleteMatching,
	"cmp.Or":                                                               firstSet,
	"sync.OnceValue sync.OnceValues sync.OnceFunc":                         first,
	"strconv.ParseBool":                                                    parseBool,
	"strings.EqualFold":                                                    equalFold,
	"maps.Keys":                                                            entriesOf(keyOnly),
	"maps.Values":                                                          entriesOf(valueOnly),
	"maps.Clone":                                                           newDictionary,
	"maps.Copy":                                                            assignAll,
	"os.Getenv":                                                            environment(str("")),
	"os.LookupEnv":                                                         lookupVariable,
	"flag.String flag.Bool flag.Int":                                       environment(null),
	"*.SetDefault":                                                         func(m *machine, c call) value { m.setMember(m.defaults, c.arg(0), c.arg(1)); return null },
	"*.GetString *.GetBool *.GetInt":                                       readSetting,
	"encoding/json.RawMessage":                                             rawMessage,
	"*.Unmarshal":                                                          unmarshal,
	"fmt.Sprintf":                                                          goSprintf,
	"fmt.Errorf errors.New":                                                func(m *machine, _ call) value { return m.newObject() },
	"strings.Join":                                                         func(m *machine, c call) value { return joinText(m, c.arg(0), c.arg(1)) },
	"strings.ToLower":                                                      asFunction("lower"),
	"strings.ToUpper":                                                      asFunction("upper"),
	"strings.TrimSpace strings.Trim":                                       asFunction("strip"),
	"strings.TrimPrefix":                                                   asFunction("removeprefix"),
	"strings.TrimSuffix":                                                   asFunction("removesuffix"),
	"strings.HasPrefix":                                                    asFunction("startswith"),
	"strings.HasSuffix":                                                    asFunction("endswith"),
	"strings.Contains":                                                     asFunction("includes"),
	"strings.Split strings.Fields":                                         asFunction("split"),
	"strings.ReplaceAll strings.Replace":                                   asFunction("replaceAll"),
	"path.Join path/filepath.Join":                                         joinPaths(false),
})

var atomicMethods = library{
	"Store": func(m *machine, c call) value { m.setMember(c.this, str("value"), c.arg(0)); return null },
	"Load":  on(func(_ *machine, o *object, _ call) value { return o.get("value") }),
}

var builderMethods = library{
	"WriteString": on(func(m *machine, o *object, c call) value {
		m.put(o, "text", m.concat(builtText(o), c.arg(0)))
		return unknown
	}),
	"String": on(func(_ *machine, o *object, _ call) value { return builtText(o) }),
}

func builtText(o *object) value { return cmp.Or[value](o.get("text"), str("")) }

func lookupVariable(m *machine, c call) value {
	return m.newTuple(m.variableOr(textOf(c.arg(0)), str("")), rarely.value())
}

func deleteKey(m *machine, c call) value {
	if o, ok := c.arg(0).(*object); ok {
		take(m, o, with(c.arg(1)))
	}
	return null
}

func appendTo(m *machine, c call) value { return m.listOf(append(m.items(c.arg(0)), c.rest(1)...)) }

func copyItems(m *machine, c call) value {
	if l, ok := c.arg(0).(*list); ok {
		extend(m, l, with(c.arg(1)))
	}
	return unknown
}

func lookupOK(m *machine, c call) value {
	return m.newTuple(m.index(c.arg(0), c.arg(1)), m.contains(c.arg(0), c.arg(1)).value())
}

// failed is err != nil. An error of which nothing is known is a rare one.
func failed(_ *machine, c call) value {
	return likelihoodOver(c.arg(0), func(err value) likelihood {
		if is[*term](err) {
			return rarely
		}
		return certainty(!missing(err))
	}).value()
}

func goSprintf(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value {
		if template, ok := v.(str); ok {
			return sprintf(m, string(template), c.args[1:])
		}
		return nil
	})
}

// readSetting reads from a store of settings, such as viper's.
func readSetting(m *machine, c call) value {
	if fallback := m.defaults.get(textOf(c.arg(0))); fallback != nil {
		return m.setting(fallback)
	}
	return nil
}

func rawMessage(m *machine, c call) value {
	if is[str](c.arg(0)) {
		return parseData(m, c.arg(0))
	}
	return c.arg(0)
}

// unmarshal decodes known text into a map or a library's struct. The source's own structs are left unknown.
func unmarshal(m *machine, c call) value {
	target, isObject := c.arg(1).(*object)
	if c.node == nil || len(c.node.List) != 2 || !c.node.List[1].Is(syntax.Unary) || !is[str](c.arg(0)) || isObject && target.class != nil {
		return nil
	}
	m.bind(c.node.List[1].X, parseData(m, c.arg(0)), c.scope, nil)
	return null
}

func parseBool(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value {
		text, ok := v.(str)
		if !ok {
			return m.newTuple(unknown, unknown)
		}
		parsed, err := strconv.ParseBool(string(text))
		if err != nil {
			return m.newTuple(boolean(false), m.newObject())
		}
		return m.newTuple(boolean(parsed), null)
	})
}

func equalFold(m *machine, c call) value {
	lower := asFunction("lower")
	return m.equal(lower(m, with(c.arg(0))), lower(m, with(c.arg(1))), true).value()
}

func assertType(m *machine, c call) value { return m.newTuple(c.arg(0), usually.value()) }
