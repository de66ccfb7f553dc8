package site

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// Launch returns the command line that starts a catalogued server, if it has a plain one, and the variables to set.
func Launch(server catalog.Summary) (argv []string, env map[string]string) {
	args, env := upstream(server)
	if args[0] != "--" || slices.Contains(args, serverCommand) {
		return nil, env
	}
	return args[1:], env
}
