package eval

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file holds the ways in which bundlers import a whole folder.

// filesUnder returns the paths, from a folder, of the files in it and at most so many folders below. It reports whether the folder exists.
func filesUnder(m *machine, folder string, levels int) (files []string, exists bool) {
	names, exists := m.project.Folder(unrooted(folder))
	for _, name := range names {
		switch full := path.Join(folder, name); {
		case !m.work(4):
			return files, exists
		case m.project.IsFile(unrooted(full)):
			files = append(files, name)
		case levels > 0:
			inner, _ := filesUnder(m, full, levels-1)
			for _, file := range inner {
				files = append(files, name+"/"+file)
			}
		}
	}
	return files, exists
}

const allLevels = 32

// requireContext is webpack's require.context(folder, recursive, pattern).
func requireContext(m *machine, c call) value {
	return newContext(m, c, c.arg(1), c.arg(2))
}

// webpackContext is import.meta.webpackContext(folder, options).
func webpackContext(m *machine, c call) value {
	if c.arg(1) == undefined {
		return newContext(m, c, undefined, undefined)
	}
	if m.member(c.arg(1), "include") != undefined || m.member(c.arg(1), "exclude") != undefined {
		return nil
	}
	return newContext(m, c, m.member(c.arg(1), "recursive"), m.member(c.arg(1), "regExp"))
}

// newContext returns a function that imports a file of the folder, and whose member keys lists them.
func newContext(m *machine, c call, recursive, filter value) value {
	relative, isText := c.arg(0).(str)
	wanted, isPattern := filter.(*pattern)
	if c.scope == nil || !isText || !isPattern && filter != undefined || !is[boolean](recursive) && recursive != undefined {
		return nil
	}
	levels := allLevels
	if recursive == boolean(false) {
		levels = 0
	}
	folder := path.Join(path.Dir(rooted(c.scope.file)), string(relative))
	files, exists := filesUnder(m, folder, levels)
	if !exists {
		return nil
	}
	var keys []string
	for _, file := range files {
		if isPattern && !afford(m, wanted, "./"+file) {
			return nil
		}
		if !isPattern || wanted.MatchString("./"+file) {
			keys = append(keys, "./"+file)
		}
	}
	context := m.record("keys", &native{func(m *machine, _ call) value { return m.textList(keys) }})
	context.callee = &native{func(m *machine, inner call) value {
		return importDynamically(m, call{scope: c.scope, args: []value{joinPaths(false)(m, with(str(folder), inner.arg(0)))}})
	}}
	return context
}

// importGlob is Vite's import.meta.glob(patterns, options), for patterns that are relative to the module.
func importGlob(m *machine, c call) value {
	patterns := []value{c.arg(0)}
	if l, ok := c.arg(0).(*list); ok {
		patterns = values(l.items)
	}
	option := func(name string) value {
		if c.arg(1) == undefined {
			return undefined
		}
		return m.member(c.arg(1), name)
	}
	if c.scope == nil || option("query") != undefined || option("as") != undefined || option("base") != undefined {
		return nil
	}
	files, known := globFiles(m, path.Dir(rooted(c.scope.file)), patterns)
	if !known {
		return nil
	}
	modules := m.newObject()
	for _, file := range files {
		load := &native{func(m *machine, _ call) value {
			if name, ok := option("import").(str); ok {
				return m.member(m.importModule(c.scope, file), string(name))
			}
			return m.importModule(c.scope, file)
		}}
		switch {
		case path.Join(path.Dir(c.scope.file), file) == c.scope.file: // a module never matches itself
		case option("eager") == boolean(true):
			m.put(modules, file, m.call(load, call{}))
		default:
			m.put(modules, file, load)
		}
	}
	return modules
}

var (
	// globForm is a pattern that is understood: whether it excludes, its fixed folder, and the rest.
	globForm  = regexp.MustCompile(`^(!?)((?:[^*?{}\[\]()!/]+/)*)([^\[\]()!]+)$`)
	globWords = strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`, `\{`, `(?:`, `\}`, `)`, `,`, `|`)
)

// globFiles returns the files that some pattern includes and none excludes, as the patterns spell them.
func globFiles(m *machine, from string, patterns []value) (files []string, known bool) {
	var excluded []*pattern
	for _, v := range patterns {
		parts := globForm.FindStringSubmatch(textOf(v))
		if parts == nil || !is[str](v) {
			return nil, false
		}
		matcher, ok := compile(m, "^"+globWords.Replace(regexp.QuoteMeta(parts[2]+parts[3]))+"$", "").(*pattern)
		switch {
		case !ok || !afford(m, matcher, ""):
			return nil, false
		case parts[1] != "":
			excluded = append(excluded, matcher)
			continue
		case !strings.HasPrefix(parts[2], "."):
			return nil, false
		}
		inside, _ := filesUnder(m, path.Join(from, parts[2]), allLevels)
		for _, file := range inside {
			if afford(m, matcher, parts[2]+file) && matcher.MatchString(parts[2]+file) {
				files = append(files, parts[2]+file)
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(excluded, func(p *pattern) bool { return afford(m, p, file) && p.MatchString(file) })
	}), true
}
