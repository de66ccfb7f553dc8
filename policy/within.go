package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Resolver returns an absolute path with the links resolved on its deepest
// ancestor that exists. It fails for a dangling link, or if it cannot tell.
type Resolver func(path string) (string, error)

// A filePath is an absolute path on the server's system, which need not be ours.
type filePath struct {
	text     string
	windows  bool     // it starts with a drive letter or \\
	segments []string // for Windows, the drive or host comes first
}

func parseFilePath(text string) (filePath, error) {
	p := filePath{text: text}
	drive := len(text) > 2 && text[1] == ':' && isSlash(rune(text[2])) && unicode.IsLetter(rune(text[0]))
	p.windows = drive || strings.HasPrefix(text, `\\`)
	switch {
	case !p.windows && !strings.HasPrefix(text, "/"):
		return p, errors.New("is not an absolute path")
	case strings.ContainsFunc(text, unicode.IsControl):
		return p, errors.New("holds a control character")
	case climbs(text):
		return p, errors.New(`has a ".." segment`)
	case !p.windows && strings.Contains(text, `\`):
		return p, errors.New("holds a backslash, which some servers take for a slash")
	case p.windows && strings.Contains(text[2:], ":"):
		return p, errors.New("names a data stream")
	case strings.HasPrefix(text, `\\?`) || strings.HasPrefix(text, `\\.`):
		return p, errors.New("is a device path")
	}
	for segment := range strings.FieldsFuncSeq(text, isSlash) {
		if segment == "." {
			continue
		}
		if p.windows && strings.TrimRight(segment, ". ") != segment {
			return p, errors.New("has a name that ends in a dot or a space, which Windows drops")
		}
		p.segments = append(p.segments, segment)
	}
	return p, nil
}

func isSlash(r rune) bool { return r == '/' || r == '\\' }

func (p filePath) resolved(resolve Resolver) (filePath, error) {
	if resolve == nil {
		return p, nil
	}
	text, err := resolve(p.text)
	if err != nil || text == p.text {
		return p, err
	}
	return parseFilePath(text)
}

func (p filePath) inside(folder filePath) verdict {
	if p.windows != folder.windows {
		return doubt("is a path for another kind of system")
	}
	if len(p.segments) < len(folder.segments) {
		return plainly(false)
	}
	start := p.segments[:len(folder.segments)]
	if slices.Equal(start, folder.segments) || p.windows && slices.EqualFunc(start, folder.segments, sameOnWindows) {
		return plainly(true)
	}
	// Some file systems, such as that of macOS, take these for one name, and some do not.
	if slices.EqualFunc(start, folder.segments, func(a, b string) bool { return sameLetters(norm.NFC.String(a), norm.NFC.String(b)) }) {
		return doubt("spells the folder in other letters")
	}
	return plainly(false)
}

// sameOnWindows ignores the case of ASCII letters, which every Windows volume does alike.
func sameOnWindows(a, b string) bool {
	upper := func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToUpper(r)
	}
	return strings.Map(upper, a) == strings.Map(upper, b)
}

// ClientRoots stands in a list of folders for those that the client has told the server it works in.
const ClientRoots = "${CLIENT_ROOTS}"

// checkFolder says what is wrong with a folder as a policy names it: absolute, under ~ or ${HOME}, or ClientRoots.
func checkFolder(text string) (string, error) {
	if strings.Contains(text, "*") {
		return text, errors.New("is no pattern; name the folder, and all that is under it is included")
	} else if text == ClientRoots {
		return text, nil
	}
	_, err := parseFilePath(underHome(text, "/home"))
	return text, err
}

func underHome(folder, home string) string {
	for _, prefix := range []string{"~", "${HOME}"} {
		if rest, ok := strings.CutPrefix(folder, prefix); ok && home != "" && (rest == "" || isSlash(rune(rest[0]))) {
			return home + rest
		}
	}
	return folder
}

func withinTest(operand any) (test, error) {
	folders, err := parseEach(operand, "folders", checkFolder)
	return stringTest(func(text string, call *Call) verdict { return within(text, folders, call) }), err
}

func within(text string, folders []string, call *Call) verdict {
	path, err := parseFilePath(text)
	if err != nil {
		return doubt(err.Error())
	}
	if path, err = path.resolved(call.Resolve); err != nil {
		return doubt("leads through a link that cannot be followed")
	}
	found := plainly(false)
	for _, name := range call.folders(folders) {
		if folder, err := parseFilePath(name); err != nil {
			found = found.or(doubt("cannot be compared with " + quote(name) + ", which is not known here"))
		} else if folder, err = folder.resolved(call.Resolve); err != nil {
			found = found.or(doubt("cannot be compared with a folder whose links cannot be followed"))
		} else if found = found.or(path.inside(folder)); found.truth == holds {
			break
		}
	}
	return found
}

// folders fills in the variables of a policy's folders.
func (call *Call) folders(named []string) []string {
	folders := make([]string, 0, len(named))
	for _, name := range named {
		if name == ClientRoots {
			folders = append(folders, call.ClientRoots...)
		} else {
			folders = append(folders, underHome(name, call.Home))
		}
	}
	return folders
}
