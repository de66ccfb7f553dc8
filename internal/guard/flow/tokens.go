package flow

import (
	"iter"
	"regexp"
	"strings"
)

const maxToken = 2048

// tokens yields, in lower case, the parts of a text that may name something: those with a digit, or with punctuation inside.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			start, plain := i, true
			for ; i < len(text) && classes[text[i]] != gap && text[i] < marksLead; i++ {
				if text[i] < 'A' || classes[text[i]] == other {
					if plain = false; text[i] == ':' && strings.HasPrefix(text[i:], "://") {
						i = urlEnd(text, i)
						break
					}
				}
			}
			if plain {
				continue
			}
			token := strings.TrimLeft(strings.TrimRight(text[start:min(i, start+maxToken)], ".,;:!?/-_"), "\uFFFD#$+-_:") // the first stands for the rest of a mark
			if len(token) >= 2 && strings.ContainsAny(token, "0123456789.@/:_-") && !yield(strings.ToLower(token)) {
				return
			}
		}
	}
}

// urlEnd returns where the URL that goes on at i ends. It may hold commas and equal signs, and brackets that it also opens.
func urlEnd(text string, i int) int {
	for open := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '(', c == '[':
			open++
		case c == ')' || c == ']':
			if open--; open < 0 {
				return i
			}
		case c <= ' ', c == '"', c == '\'', c == '`', c == '<', c == '>', c == '\\', c >= marksLead && !strings.HasPrefix(text[i:], "…"):
			return i
		}
	}
	return i
}

// linkOf returns a URL without what may differ between a link and a call that follows it as given. The token is in lower case.
func linkOf(token string) string {
	if _, rest, found := strings.Cut(token, "://"); found {
		token = rest
	}
	return strings.TrimRight(strings.ReplaceAll(token, "&amp;", "&"), ".,;:!?/")
}

// serviceAndPort is how a URL without a scheme starts when its host has one label.
var serviceAndPort = regexp.MustCompile(`^[a-z][a-z\d-]*:\d{2,5}/`)

// authorityOf returns the host and any port that a token starts with, or "" if it does not start with one.
func authorityOf(token string) string {
	_, authority, isURL := strings.Cut(token, "://")
	if !isURL {
		authority = token
	}
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	if isURL {
		return authority[strings.LastIndexByte(authority, '@')+1:]
	} else if strings.Contains(authority, "@") || !strings.Contains(authority, ".") && !strings.HasPrefix(authority, "localhost") && !serviceAndPort.MatchString(token) {
		return ""
	}
	return authority
}

// hostOf takes the port and "www." off an authority.
func hostOf(authority string) string {
	if i := strings.LastIndexByte(authority, ':'); i >= 0 && !strings.HasSuffix(authority, "]") {
		authority = authority[:i]
	}
	return strings.TrimPrefix(strings.Trim(authority, "[]"), "www.")
}

// mailOf returns the mail address that a token is, or "".
func mailOf(token string) string {
	token = strings.TrimPrefix(token, "mailto:")
	if at := strings.IndexByte(token, '@'); at > 0 && !strings.ContainsAny(token, "/:") {
		if dot := strings.LastIndexByte(token, '.'); dot > at+1 && dot+2 < len(token) && token[dot+1] >= 'a' {
			return token
		}
	}
	return ""
}

// tail returns the last two segments of a path, which are the same however its start is spelled.
func tail(path string) string {
	last := strings.LastIndexByte(path, '/')
	return path[strings.LastIndexByte(path[:max(last, 0)], '/')+1:]
}

// names yields the names under which a call may refer to what a token names.
func names(token string) iter.Seq[string] {
	return func(yield func(string) bool) {
		whole := linkOf(strings.TrimPrefix(token, "mailto:"))
		if !yield(whole) {
			return
		}
		authority := authorityOf(token)
		if authority != "" && (authority != whole && !yield(authority) || hostOf(authority) != authority && !yield(hostOf(authority))) {
			return
		}
		path := strings.TrimPrefix(whole, authority)
		if !strings.Contains(path, "/") || !yield(tail(path)) || !yield(path[strings.LastIndexByte(path, '/')+1:]) {
			return
		}
		if owner, rest, found := strings.Cut(strings.TrimPrefix(path, "/"), "/"); found { // as in a repository's address
			repository, _, _ := strings.Cut(strings.ReplaceAll(rest, "#", "/"), "/")
			yield(owner + "/" + strings.TrimSuffix(repository, ".git"))
		}
	}
}

var dateOrVersion = regexp.MustCompile(`^(\d{4}-\d\d(-\d\d.*)?|\d\d?:\d\d.*|v?\d{1,2}\.\d{1,2}(\.\d{1,3})?)$`)

// isValue reports whether a token is particular enough that to find it in a call shows where it came from.
func isValue(token string) bool {
	return len(token) >= 5 && !strings.Contains(token, "://") && (strings.ContainsAny(token, "0123456789") || mailOf(token) != "")
}
