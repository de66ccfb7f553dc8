package syntax

import (
	"slices"
	"strings"
)

// bundleSize is the size from which a JavaScript file is taken to hold its dependencies.
const bundleSize = 200 << 10

// dropBundledLibraries turns back into imports those of a bundle's CommonJS modules
// that have nothing to say about tools or schemas. They are most of a bundle.
func dropBundledLibraries(root *tree) {
	for _, statement := range root.all() {
		for _, declarator := range statement.all() {
			if value := declarator.get("value"); isModuleWrapper(value) && !mentionsTools(value.text) {
				value.kind = "bundled_library"
			}
		}
	}
}

// isModuleWrapper recognizes wrap((exports, module) => {...}) and wrap({"file.js"(exports) {...}}).
func isModuleWrapper(t *tree) bool {
	arguments := t.get("arguments").named()
	if !t.is("call_expression") || !t.get("function").is("identifier") || len(arguments) != 1 {
		return false
	}
	f := arguments[0]
	if members := f.named(); f.is("object") && len(members) == 1 && members[0].get("name").is("string") {
		f = members[0]
	}
	params := len(f.get("parameters").named())
	return f.get("body").is("statement_block") && (params == 1 || params == 2 || f.get("parameter") != nil)
}

func mentionsTools(code string) bool {
	words := []string{"tool", "Tool", "TOOL", "Zod", ".describe(", "inputSchema"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(code, word) })
}
