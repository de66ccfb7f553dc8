// Package pathvalue tells which of a tool call's arguments are file paths, whatever they are called.
// It goes by the value's spelling and the parameter's name and description, and does no I/O.
package pathvalue

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// MaxLength is the longest path that any supported system opens.
const MaxLength = 32767

// A Role is what a parameter's name and description say that it holds.
type Role int

// The roles.
const (
	Unstated Role = iota // a value is a path if it is spelled like one
	File                 // any value is a path, a bare name included
	Prose                // text, a pattern or an address within a document or site, even if it starts with a slash
	Code                 // a command or a program
)

var (
	fileWords = strings.Fields("path filepath pathname file filename dir directory directories dirname folder cwd workdir basedir outdir outfile root")
	// endWords name a path only in a tool that works on files.
	endWords   = strings.Fields("from to source src destination dest dst target output out input location")
	proseWords = strings.Fields("content text body message description title comment note summary prompt thought observation caption " +
		"string str replacement search query pattern regex selector xpath pointer endpoint route diff patch")
	codeWords = strings.Fields("command cmd commandline script code sql statement expression function")
	// otherPaths are the first words of paths that lead through something other than folders.
	otherPaths     = strings.Fields("json api url uri x key sort request endpoint route")
	otherPhrases   = []string{"url path", "api path", "endpoint", "json path", "jsonpath", "request path", "mailbox", "folder id"}
	startsWithPath = regexp.MustCompile(`^((the|an?|absolute|relative|local|full|file) )*(file)?paths? (to|of|for)\b|^((the|an?|absolute|relative|local|full) )*file ?paths?\b`)
	filePhrases    = []string{"file path", "filepath", "path to", "path of", "absolute path", "relative path", "directory"}
)

// RoleOf judges a parameter of a tool. Only the start of its description counts, which may be empty.
func RoleOf(tool, parameter, description string) Role {
	words := Words(parameter)
	if len(words) == 0 {
		return Unstated
	}
	description = strings.ToLower(description[:min(len(description), 120)])
	says := func(phrases []string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(description, phrase) })
	}
	switch last := words[len(words)-1]; {
	case among(fileWords, last) && (among(otherPaths, words[0]) || says(otherPhrases)):
		return Prose
	case among(fileWords, last), last == "name" && len(words) > 1 && words[len(words)-2] == "file":
		return File
	case startsWithPath.MatchString(description) && !says(otherPhrases):
		return File
	case among(codeWords, last):
		return Code
	case among(proseWords, last):
		return Prose
	case among(endWords, last) && (says(filePhrases) || HasWord(tool, fileWords...)):
		return File
	}
	return Unstated
}

// Words splits a name in snake, kebab or camel case, and puts its words in lower case.
func Words(name string) (words []string) {
	start, afterLower := -1, false
	for i, r := range name + " " {
		if letter := unicode.IsLetter(r); start >= 0 && (!letter || afterLower && unicode.IsUpper(r)) {
			words, start = append(words, strings.ToLower(name[start:i])), -1
		}
		if start < 0 && unicode.IsLetter(r) {
			start = i
		}
		afterLower = unicode.IsLower(r)
	}
	return words
}

// HasWord reports whether a name holds one of the words, or its plural.
func HasWord(name string, words ...string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool { return among(words, word) })
}

func among(words []string, word string) bool {
	return slices.Contains(words, word) || slices.Contains(words, strings.TrimSuffix(word, "s"))
}

var (
	homePrefix = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)([/\\]|$)`)
	absolute   = regexp.MustCompile(`^([/\\]|[A-Za-z]:[/\\])`)
	// spelledOut matches the relative paths that can be nothing else: ./a, ../a, a/../b, .ssh/id and ~user/a.
	spelledOut = regexp.MustCompile(`^[.~][^\s/\\]*[/\\]|(^|[/\\])\.\.([/\\]|$)`)
	webAddress = regexp.MustCompile(`^[A-Za-z][\w+.-]+://`)
	// localURL matches the start of an address whose path is a file of this machine, as that of a database may be.
	localURL = regexp.MustCompile(`(?i)^([\w+.-]+:)+///?`)
	fileURI  = regexp.MustCompile(`(?i)^file:(?://[^/\\]*)?(?:/([a-z]:[/\\]))?`)
)

// Expand returns the path that a server is likely to make of a value: without outer spaces and quotes,
// with a file: URI decoded, and with the home folder filled in if it is known.
func Expand(value, home string) string {
	path := strings.Trim(value, " \t\r\n\"'")
	if strings.IndexByte(path, ':') == len("file") && fileURI.MatchString(path) {
		path = fileURI.ReplaceAllString(path, "$1")
		if end := strings.IndexAny(path, "?#"); end >= 0 && !strings.Contains(path[end:], "..") {
			path = path[:end]
		}
		if decoded, err := url.PathUnescape(path); err == nil {
			path = decoded
		}
	}
	if m := homePrefix.FindStringSubmatch(path); m != nil && home != "" {
		return home + path[len(m[1]):]
	}
	return path
}

// IsAbsolute reports whether a path is absolute on any system.
func IsAbsolute(path string) bool { return absolute.MatchString(path) }

// Read returns the path in an argument, as [Expand] does, and whether the argument is one.
func Read(value string, role Role, home string) (path string, ok bool) {
	if role == Prose || role == Code {
		return "", false
	}
	switch path = Expand(value, home); {
	case path == "", role == Unstated && (len(path) > MaxLength || strings.ContainsRune(path, '\n')):
		return "", false
	case webAddress.MatchString(path):
		return path, role == File && spelledOut.MatchString(path)
	}
	return path, role == File || IsAbsolute(path) || spelledOut.MatchString(path) || homePrefix.MatchString(path) || fileURI.MatchString(strings.TrimSpace(value))
}

// Pieces returns the paths that are spelled out within a longer value: a list, an option such as --out=/a,
// a database's URL, or JSON. A web address and a text have none.
func Pieces(value string, role Role, home string) (paths []string) {
	if role == Prose || role == Code || !strings.ContainsAny(value, `/\`) || role == Unstated && strings.Contains(value, "\n") && !strings.ContainsAny(value[:1], "{[") {
		return nil
	}
	if start := localURL.FindString(value); strings.HasSuffix(start, "///") && !fileURI.MatchString(value) {
		rest, _, _ := strings.Cut(value[len(start):], "?")
		return []string{"/" + strings.TrimLeft(rest, "/")}
	} else if webAddress.MatchString(value) {
		return nil
	}
	pieces := strings.FieldsFunc(strings.ReplaceAll(value, `\/`, "/"), func(r rune) bool { return strings.ContainsRune(",;=\n\"'{}[]", r) })
	for _, piece := range pieces {
		if path, ok := Read(piece, Unstated, home); ok && piece != value && len(path) > 1 && !strings.Contains(value, "${") {
			paths = append(paths, path)
		}
	}
	return paths
}
