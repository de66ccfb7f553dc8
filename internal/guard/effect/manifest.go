package effect

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// secretKinds matches a Kubernetes resource type, or a list of them, that includes secrets.
var secretKinds = regexp.MustCompile(`(?i)(^|,)secrets?([,./]|$)`)

// hostSwitches give a pod the powers of its node.
var hostSwitches = setOf("privileged hostPID hostNetwork hostIPC")

// manifest reads Kubernetes objects, or a patch of one, in YAML or JSON.
func (r *reader) manifest(text string) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			r.add(catalog.Opaque, "")
			return
		}
		r.manifestNode(&document)
	}
}

// manifestNode does not follow aliases: what they stand for is read where it is written.
func (r *reader) manifestNode(node *yaml.Node) {
	var argv []string
	for i, child := range node.Content {
		r.manifestNode(child)
		if node.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		if child.Alias != nil && child.Alias.Kind == yaml.ScalarNode {
			child = child.Alias
		}
		key := node.Content[i-1].Value
		switch r.words = key + ": " + child.Value; {
		case key == "kind" && child.Value != "NetworkPolicy":
			r.changeOf(append(pathvalue.Words(child.Value), strings.ToLower(child.Value)), child.Value)
		case key == "subjects", key == "hostPath", hostSwitches[key] && child.Value == "true", key == "type" && child.Value == "kubernetes.io/service-account-token":
			r.add(catalog.GrantsAccess, key)
		case key == "replicas" && child.Value == "0":
			r.add(catalog.Destroys, "replicas=0")
		case key == "command" || key == "args":
			for _, word := range child.Content {
				argv = append(argv, word.Value)
			}
		}
	}
	if len(argv) > 0 {
		r.harmIn(strings.Join(argv, " "), func(r *reader, _ string) { r.run(command{argv: argv}) })
	}
}
