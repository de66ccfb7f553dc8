package flow

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/guard/secret"
)

const (
	minWord = 3 // letters in a word of outsiders' text that is remembered
	// wholeWords is how many words of a private result have every passage remembered. After them, one in four is.
	wholeWords = 200
	// freeText is how many words make a value in the user's own records a text that someone may have planted.
	freeText = 6
	maxDepth = 3 // of JSON within JSON's strings
	// maxDecoded is the longest text in which encoded texts are looked for.
	maxDecoded = 64 << 10
)

var (
	// The keys and headers that a service fills in, around what an outsider writes.
	senderKeys   = vocabularyOf("from sender reply organizer creator requester email author")
	ownKeys      = vocabularyOf("to cc delivered")
	linkKeys     = vocabularyOf("url link href uri permalink")
	markings     = vocabularyOf("confidential embargo embargoed unannounced nda salary salaries payroll ssn redundancy redundancies layoff undisclosed")
	markPhrases  = regexp.MustCompile(`(?i)\b((internal|hr|board|staff|leadership)( use)? only|do not (share|distribute|forward|disclose)|not (yet )?(public|announced|disclosed))\b`)
	markedByTail = vocabularyOf("only share distribute forward disclose public announced disclosed")
	headerLine   = regexp.MustCompile(`^(From|To|Cc|Reply-To|Organizer|URL|Link): `)
)

// A factReader gathers the hashes of one result.
type factReader struct {
	key    *Key
	source *Source
	forge  bool     // it says how its authors stand to a repository
	typed  []string // the mail addresses that the call has put into a page

	seen             [512]uint64 // the latest hashes, which spares most repeats
	words            int
	body             bool // it has text that outsiders can have written
	marked           bool
	members, outside int // how many of its authors belong to the repository, and how many do not
	header           string
	window           window
	addresses        map[uint64]bool // those kept since the room for other names ran out
}

func (r *factReader) note(as role, text string) { r.keep(r.key.hash(as, text)) }

func (r *factReader) keep(h uint64) {
	if len(r.source.Hashes) >= maxSourceHashes {
		r.source.Partial, r.source.Addressed = true, false
	} else {
		r.source.Hashes = append(r.source.Hashes, uint32(h))
	}
}

// hasRoom reports whether the result has fewer hashes than a limit, and notes it if not.
func (r *factReader) hasRoom(limit int) bool {
	if len(r.source.Hashes) >= limit {
		r.source.Partial = true
		return false
	}
	return true
}

// done reports whether nothing more of the result will be kept.
func (r *factReader) done() bool { return r.source.Partial && !r.source.Addressed }

// keepOnce keys and keeps a hash, unless it was kept lately.
func (r *factReader) keepOnce(as role, unkeyed uint64) {
	tagged := unkeyed + uint64(as)
	if slot := &r.seen[(tagged^tagged>>29)%uint64(len(r.seen))]; *slot != tagged {
		*slot = tagged
		r.keep(r.key.rehash(as, unkeyed))
	}
}

// sampled picks one passage in four, by its words alone, so that a call and a result pick the same.
func sampled(passage uint64) bool { return passage>>62 == 0 }

// field reads the value of a key, which may itself be JSON.
func (r *factReader) field(key, text string, depth int) {
	if r.done() || r.source.Outsiders == "" && r.source.Privacy == "" {
		return
	}
	if start := jsonStart(text); start >= 0 && depth < maxDepth {
		r.text(text[:start], true)
		text = text[start+r.json(text[start:], depth+1):]
	}
	switch key {
	case "name": // as in a list of a mail's headers
		r.header = text
	case "value":
		key = r.header
	}
	switch {
	case key == "author_association" && r.forge && depth <= 1:
		if text == "OWNER" || text == "MEMBER" || text == "COLLABORATOR" {
			r.members++
		} else {
			r.outside++
		}
	case key == "user_team" || key == "source_team":
		if r.source.Outsiders == Chat {
			r.source.Outsiders = Message
		}
	case key == "text" || len(text) > maxToken || !r.envelope(key, text):
		r.lines(text)
	}
}

// jsonStart returns where an object, or a list of them, begins near the start of a text, or -1.
func jsonStart(text string) int {
	i := strings.IndexAny(text[:min(len(text), 400)], "{[")
	if i < 0 || !strings.HasPrefix(strings.TrimLeft(text[i:], "[{ \t\r\n"), `"`) {
		return -1
	}
	return i
}

// json reads the keys and values at the start of a text, and returns how many bytes of it were JSON.
func (r *factReader) json(text string, depth int) (read int) {
	d := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for key := ""; !r.done(); {
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		read = int(d.InputOffset())
		switch kind, length := d.StackIndex(d.StackDepth()); {
		case token.Kind() == '"' && kind == '{' && length%2 == 1:
			key = token.String()
			r.marked = r.marked || markings[hashOfWord(key)]
		case token.Kind() == '"', token.Kind() == '0':
			r.field(key, token.String(), depth)
		case d.StackDepth() == 0:
			return read
		}
	}
	return read
}

// envelope reads a value that a service has filled in, and reports false if it is no such thing.
func (r *factReader) envelope(key, text string) bool {
	if strings.Contains(text, "://") && !strings.Contains(text, " ") && linkKeys.names(key) {
		r.text(text, false)
		return true
	} else if !strings.Contains(text, "@") || r.source.Outsiders == Page || r.source.Outsiders == "" {
		return false
	}
	own := ownKeys.names(key) && !senderKeys.names(key) && r.source.Outsiders == Message
	if !own && !senderKeys.names(key) {
		return false
	}
	for token := range tokens(text) {
		if address := mailOf(token); address != "" && !own {
			r.note(sender, address)
			if domain := firmOf(address); domain != "" && r.source.Outsiders == Message {
				r.note(sender, domain)
			}
		} else if domain := firmOf(address); domain != "" && !strings.EqualFold(key, "cc") {
			r.note(ownDomain, domain)
		}
	}
	r.text(text, false)
	return true
}

// firmOf returns the domain of a mail address, or "" if that says nothing about its owner.
func firmOf(address string) string {
	if _, domain, _ := strings.Cut(address, "@"); !openDomains[domain] {
		return domain
	}
	return ""
}

// openDomains give an address to anyone, so that to share one shows nothing.
var openDomains = map[string]bool{
	"gmail.com": true, "googlemail.com": true, "outlook.com": true, "hotmail.com": true, "live.com": true, "yahoo.com": true, "icloud.com": true, "me.com": true,
	"proton.me": true, "protonmail.com": true, "aol.com": true, "gmx.com": true, "gmx.de": true, "web.de": true, "qq.com": true, "163.com": true, "yandex.ru": true, "mail.ru": true,
}

// lines reads a text that may begin with a mail's headers, and whose rest is a body if outsiders can write there.
func (r *factReader) lines(text string) {
	switch r.source.Outsiders {
	case "":
		r.text(text, false)
	case Records:
		for line := range strings.Lines(text) {
			r.text(line, isFreeText(line))
		}
	case Message:
		head, _, _ := strings.Cut(text[:min(len(text), 2000)], "\n\n")
		for line := range strings.Lines(head) {
			if strings.Contains(line, ": ") && headerLine.MatchString(line) {
				if key, value, _ := strings.Cut(line, ": "); r.envelope(key, strings.TrimSpace(value)) {
					text = strings.Replace(text, line, "", 1)
				}
			}
		}
		fallthrough
	default:
		r.text(text, true)
		for decoded := range decodings(text) { // as the body of a mail often is
			r.text(decoded, true)
		}
	}
}

// decodings yields what is encoded in a result's text. Decoding is slow, so only a text with a long run of letters is tried.
func decodings(text string) iter.Seq[string] {
	const longRun = 24
	for i := longRun - 1; i < len(text) && len(text) <= maxDecoded; {
		run := 0
		for run < longRun && classes[text[i-run]] == letter && text[i-run] < 0x80 {
			run++
		}
		if run == longRun {
			return secret.Decodings(text)
		}
		i += longRun - run
	}
	return func(func(string) bool) {}
}

func isFreeText(line string) bool {
	count := 0
	for field := range strings.FieldsSeq(line) {
		if field[0]-'a' < 26 || field[0] >= 0x80 {
			if count += 1 + len(field)/24; count >= freeText-2 {
				return true
			}
		}
	}
	return false
}

// text hashes a text's words and names. With body, outsiders can have written it.
func (r *factReader) text(text string, body bool) {
	if text == "" {
		return
	}
	body = body && r.source.Outsiders != ""
	private := r.source.Privacy != ""
	r.body = r.body || body
	var last word
	for w := range words(text) {
		if !r.hasRoom(maxWordHashes) {
			break
		} else if body && w.end-w.start >= minWord {
			r.keepOnce(bodyWord, w.hash)
		}
		if !private {
			continue
		}
		r.words++
		if h, full := r.window.add(w); full && (r.words <= wholeWords || sampled(h)) {
			r.keepOnce(passage, h)
		}
		if h, ok := namePair(text, last, w); ok {
			r.keepOnce(value, h)
		}
		if last = w; r.words <= wholeWords && !r.marked {
			r.marked = markings[w.hash] || markedByTail[w.hash] && markPhrases.MatchString(text[max(0, w.start-24):w.end])
		}
	}
	for token := range tokens(text) {
		if r.done() {
			return
		} else if r.hasRoom(maxNameHashes) {
			r.token(token, body)
		} else if body {
			r.address(token)
		}
	}
}

// address keeps only the mail address or the host that a token of outsiders' text names.
func (r *factReader) address(token string) {
	if r.addresses == nil {
		r.addresses = map[uint64]bool{}
	}
	authority := authorityOf(token)
	for _, name := range [...]string{mailOf(token), authority, hostOf(authority)} {
		if name == "" {
			continue
		} else if h := r.key.hash(bodyName, name); !r.addresses[h] {
			r.addresses[h] = true
			r.keep(h)
		}
	}
}

func (r *factReader) token(token string, body bool) {
	isURL := strings.Contains(token, "://")
	if isURL || strings.Contains(token, "/") && authorityOf(token) != "" {
		r.note(link, linkOf(token))
	}
	switch {
	case slices.Contains(r.typed, token): // a browser repeats what it is told
	case body:
		for name := range names(token) {
			r.note(bodyName, name)
		}
	case r.source.Privacy == "":
	case isURL:
		r.note(value, authorityOf(token))
		r.note(value, hostOf(authorityOf(token)))
	case isValue(token) || strings.Contains(token, "/"):
		r.note(value, token)
	}
}

// finish applies what the result has shown about itself.
func (r *factReader) finish() {
	s := r.source
	s.Addressed = s.Addressed && s.Partial
	if s.Outsiders == Records && !r.body && (!s.Partial || s.Addressed) || r.members > 0 && r.outside == 0 {
		s.Outsiders = ""
	}
	if r.marked && s.Privacy == Private {
		s.Privacy = Sensitive
	}
}
