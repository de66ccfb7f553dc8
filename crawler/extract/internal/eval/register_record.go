package eval

// IsKnownLibrary reports whether a package is an SDK or a transport, whose source need not be read.
func IsKnownLibrary(name string) bool { return sdks.MatchString(name) || carriers.MatchString(name) }

// readToolRecord reads new MCPServer({tools: {name: definition}}), in which a tool is named by its key.
func readToolRecord(r *recognizer, u use) value {
	options, _ := settle(u.arg(0)).(*object)
	tools, ok := settle(orUnknown(options.get("tools"))).(*object)
	if !ok {
		return nil
	}
	for name, tool := range tools.all() {
		d := r.definitionOf(settle(tool.value), 0)
		d.name = str(name)
		r.register(d, u.callee, u.call)
	}
	if tools.open || options.get("agents") != nil || options.get("workflows") != nil { // each of those becomes a tool
		r.register(definition{}, u.callee, u.call)
	}
	return nil
}
