package gateway

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// What a router shows depends only on a server's name and on the server's own name for the thing.

const (
	separator = "__"
	// maxShownName leaves clients room for a prefix of their own, within the 64 characters that models take.
	maxShownName = 48
	maxPrefix    = 20
	// A name that had to be altered ends in hashMark and a hash of the original.
	hashMark   = "-X"
	hashLength = 7

	resourceScheme = "toolward://"
	viewScheme     = "ui://" // clients know a tool's user interface by it
	metaTask       = "io.modelcontextprotocol/related-task"
)

var (
	plainPrefix = regexp.MustCompile(`^[a-z](_?[a-z0-9-])*$`) // so it neither holds the separator nor runs into it
	unfitInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	unfitInStem = regexp.MustCompile(`[^a-z0-9]+`)
)

// A prefix stands for a server in all that a router shows.
type prefix string

func prefixOf(server string) prefix {
	if len(server) <= maxPrefix && plainPrefix.MatchString(server) {
		return prefix(server)
	}
	stem := unfitInStem.ReplaceAllString(server, "-")
	if stem == "" || stem[0] < 'a' {
		stem = "s" + stem
	}
	return prefix(altered(stem, server, maxPrefix))
}

func altered(stem, original string, most int) string {
	sum := sha256.Sum256([]byte(original))
	return stem[:min(len(stem), most-len(hashMark)-hashLength)] + hashMark + base32.StdEncoding.EncodeToString(sum[:5])[:hashLength]
}

func isAltered(name string) bool {
	return len(name) >= hashLength && strings.HasSuffix(name[:len(name)-hashLength], hashMark)
}

// fit returns the part of a tool's or a prompt's shown name that follows the separator.
func (p prefix) fit(name string) string {
	room := maxShownName - len(p) - len(separator)
	if name != "" && len(name) <= room && !unfitInName.MatchString(name) && !isAltered(name) {
		return name
	}
	return altered(unfitInName.ReplaceAllString(name, "_"), name, room)
}

func (p prefix) name(own string) string { return p.task(p.fit(own)) }

func (p prefix) task(id string) string { return string(p) + separator + id }

// uri also serves for templates, since it leaves the server's own text as it is.
func (p prefix) uri(own string) string {
	if rest, ok := strings.CutPrefix(own, viewScheme); ok {
		return viewScheme + string(p) + "/" + rest
	}
	return resourceScheme + string(p) + "/" + own
}

// cutURI reverses prefix.uri.
func cutURI(shown string) (p prefix, own string, ok bool) {
	kept := ""
	rest, ok := strings.CutPrefix(shown, resourceScheme)
	if !ok {
		kept = viewScheme
		rest, ok = strings.CutPrefix(shown, viewScheme)
	}
	host, own, found := strings.Cut(rest, "/")
	return prefix(host), kept + own, ok && found
}

// restore returns a request's params in the server's own names, given that of its subject.
func (p prefix) restore(c *call, name string) []byte {
	key := "name"
	switch c.treatment {
	case byResource:
		key = "uri"
	case byTask:
		key = "taskId"
	}
	if c.Method == methodComplete {
		return rawjson.SetPath(c.Params, rawjson.Quote(name), "ref", key)
	}
	params := rawjson.Set(c.Params, key, rawjson.Quote(name))
	if bytes.Contains(c.arguments, []byte(resourceScheme)) { // an agent hands a server's resources to its tools
		params = rawjson.Set(params, "arguments", rawjson.MapStrings(c.arguments, func(_ string, quoted []byte) []byte {
			text, _ := rawjson.String(quoted)
			if own, ok := strings.CutPrefix(text, resourceScheme+string(p)+"/"); ok {
				return rawjson.Quote(own)
			}
			return nil
		}))
	}
	return params
}

// restoreTask undoes showTask in the _meta of a client's answer.
func (p prefix) restoreTask(answer []byte) []byte {
	return editString(answer, func(id string) string { return strings.TrimPrefix(id, p.task("")) }, "result", "_meta", metaTask, "taskId")
}

// showTask renames the task that a result or a message's params relate to.
func (p prefix) showTask(object []byte) []byte {
	return editString(object, p.task, "_meta", metaTask, "taskId")
}

// showItem renames an item of a list.
func (p prefix) showItem(method string, item []byte) []byte {
	switch method {
	case methodListResources:
		return editString(item, p.uri, "uri")
	case methodListTemplates:
		return editString(item, p.uri, "uriTemplate")
	case methodListTasks:
		return editString(item, p.task, "taskId")
	}
	for _, path := range viewPaths {
		item = editString(item, p.uri, append([]string{"_meta"}, path...)...)
	}
	return editString(item, p.name, "name")
}

// mayName reports whether showResult could change anything in a response.
func mayName(response []byte) bool {
	return bytes.Contains(response, []byte(`"uri"`)) || bytes.Contains(response, []byte(`"taskId"`))
}

// showResult renames the resources and tasks in a result, at the places where the protocol has them.
func (p prefix) showResult(result []byte) []byte {
	if nested := rawjson.Get(result, "result"); rawjson.IsObject(nested) && rawjson.Get(result, "taskId") != nil { // of a finished task
		result = rawjson.Set(result, "result", editElements(nested, "content", p.showContent))
	}
	result = editString(editString(p.showTask(result), p.task, "taskId"), p.task, "task", "taskId")
	result = editElements(result, "content", p.showContent)
	result = editElements(result, "contents", func(read []byte) []byte { return editString(read, p.uri, "uri") })
	return editElements(result, "messages", func(message []byte) []byte {
		if content := rawjson.Get(message, "content"); content != nil {
			return rawjson.Set(message, "content", p.showContent(content))
		}
		return message
	})
}

func (p prefix) showContent(content []byte) []byte {
	return editString(editString(content, p.uri, "resource", "uri"), func(link string) string {
		if strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://") { // a client may open it by itself
			return link
		}
		return p.uri(link)
	}, "uri")
}

// editString replaces the string at a path, if there is one.
func editString(object []byte, edit func(string) string, path ...string) []byte {
	if text, ok := rawjson.String(rawjson.Get(object, path...)); ok {
		return rawjson.SetPath(object, rawjson.Quote(edit(text)), path...)
	}
	return object
}

// editElements replaces each element of a member, if that is an array.
func editElements(object []byte, member string, edit func([]byte) []byte) []byte {
	elements := slices.Collect(rawjson.Elements(rawjson.Get(object, member)))
	if elements == nil {
		return object
	}
	for i, element := range elements {
		elements[i] = edit(element)
	}
	return rawjson.Set(object, member, rawjson.Array(elements))
}
