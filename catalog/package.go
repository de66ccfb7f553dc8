package catalog

import (
	"regexp"
	"strings"
)

var pypiSeparators = regexp.MustCompile(`[-_.]+`)

// Key names the package whatever its version, in the form of a listing's ID.
func (p Package) Key() string {
	registry, name := strings.ToLower(p.Registry), strings.ToLower(p.Identifier)
	switch registry {
	case "npm":
		name = p.Identifier // old npm names differ by case alone
	case "pypi":
		name = pypiSeparators.ReplaceAllString(name, "-")
	case "oci":
		name, _, _ = strings.Cut(name, "@")
		if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
			name = name[:colon]
		}
		name = strings.TrimPrefix(strings.TrimPrefix(name, "index.docker.io/"), "docker.io/")
	}
	return registry + ":" + name
}
