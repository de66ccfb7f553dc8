package ownfiles

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/policy"
)

// A guarded place is a Place under one of its names.
type guarded struct {
	Place
	segments []string
	info     os.FileInfo // nil if it does not exist
}

func segments(name string) []string {
	return strings.FieldsFunc(norm.NFC.String(name[len(filepath.VolumeName(name)):]), func(r rune) bool { return r == '/' || r == '\\' })
}

// A relation is where a file lies with respect to a place.
type relation int

const (
	apart  relation = iota
	inside          // or the place itself
	above
)

func (p guarded) relation(f file) relation {
	if p.info != nil && f.info != nil && os.SameFile(p.info, f.info) { // as with a hard link
		return inside
	}
	for i, name := range p.segments {
		switch {
		case i == len(f.segments), f.segments[i] == "**":
			return above
		case !names(f.segments[i], name):
			return apart
		}
	}
	return inside
}

// names reports whether any system or pattern takes a segment for the name: macOS ignores
// letter case, and Windows also drops outer dots and spaces, and the name of a data stream.
func names(segment, name string) bool {
	if file, _, _ := strings.Cut(segment, ":"); strings.EqualFold(strings.TrimRight(file, ". "), name) || segment == name {
		return true
	}
	matched := false
	if strings.ContainsAny(segment, "*?[") && strings.HasPrefix(segment, ".") == strings.HasPrefix(name, ".") {
		matched, _ = path.Match(segment, name) // a bad pattern matches nothing
	}
	return matched
}

// A use is what a tool does with the paths that it is given.
type use struct {
	changes        bool // it is not known to only read them
	changesFolders bool // it moves, deletes or replaces all that is in a folder
	readsFolders   bool // it searches, packs or sends all that is in a folder
	intoFolder     bool // it puts what it is given into its destination, under the same name
}

var (
	readingWords = strings.Fields("read get list ls view cat stat info search find grep show head tail tree diff log status blame describe inspect check exists count")
	movingWords  = strings.Fields("move mv rename copy cp")
	folderWords  = strings.Fields("delete remove rm rmdir trash purge wipe sync rsync extract unzip untar decompress " +
		"chmod chown permission link symlink restore replace")
	packingWords = strings.Fields("zip tar archive compress upload backup grep ripgrep")
)

var (
	aboutContents = regexp.MustCompile(`(?i)\b(contents?|text|lines?|strings?|occurrences?|code|regex|(in|inside|within|across|through) (all )?(the )?files)\b`)
	aboutSaving   = regexp.MustCompile(`(?i)\b(sav(e|ed|ing)|writ(e|ten|ing)|stor(e|ed)|output|export|download|destination|dump)\b`)
)

// savesTo reports whether a tool that only reads may put what it has read in the file that a parameter names.
func savesTo(tool *catalog.Entry, parameter string) bool {
	readsFiles := pathvalue.HasWord(tool.Name, "read", "file", "cat", "directory", "dir", "folder")
	return aboutSaving.MatchString(describe(tool, parameter)) || !readsFiles && strings.HasSuffix(strings.ToLower(parameter), "name")
}

func describe(tool *catalog.Entry, parameter string) string {
	for _, p := range tool.Tool.Parameters() {
		if p.Name == parameter {
			return p.Description
		}
	}
	return ""
}

func useOf(tool *catalog.Entry, arguments policy.Arguments) use {
	if tool == nil {
		return use{}
	}
	verbs := tool.Name
	for at, value := range arguments.Strings() {
		if len(value) < 40 && pathvalue.HasWord(at.Name(), "action", "operation", "op", "method", "mode", "command") {
			verbs += " " + value
		}
	}
	searchesContents := pathvalue.HasWord(verbs, "search", "find") && aboutContents.MatchString(strings.Join(pathvalue.Words(tool.Name), " ")+" "+tool.Tool.Description)
	moves := pathvalue.HasWord(verbs, movingWords...)
	return use{
		changes:        moves || tool.Category != catalog.Read || !pathvalue.HasWord(verbs, readingWords...),
		changesFolders: moves || pathvalue.HasWord(verbs, folderWords...),
		readsFolders:   searchesContents || pathvalue.HasWord(verbs, packingWords...),
		intoFolder:     moves,
	}
}
