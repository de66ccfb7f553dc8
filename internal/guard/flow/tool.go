package flow

import (
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// A vocabulary is a set of words, in lower case and in the singular.
type vocabulary map[uint64]bool

func vocabularyOf(text string) vocabulary {
	v := vocabulary{}
	for _, w := range strings.Fields(text) {
		v[hashOfWord(w)], v[hashOfWord(w+"s")] = true, true
	}
	return v
}

// in returns the first of the words that a text holds, or "".
func (v vocabulary) in(text string) string {
	for w := range words(text) {
		if v[w.hash] {
			return strings.ToLower(text[w.start:w.end])
		}
	}
	return ""
}

// names is in for the name of a tool or a parameter, in any case convention.
func (v vocabulary) names(name string) bool {
	return v.in(strings.Join(pathvalue.Words(name), " ")) != ""
}

// The words by which tools and parameters say what they deal with.
var (
	browserWords   = vocabularyOf("browser playwright puppeteer selenium chrome navigate click snapshot")
	enteringWords  = vocabularyOf("type fill upload evaluate eval run press select dialog paste input drop")
	publishedWords = vocabularyOf("web internet online new wikipedia arxiv library doc documentation public scrape crawl paper article brave")
	chatWords      = vocabularyOf("slack channel chat discord teams telegram")
	messageWords   = vocabularyOf("mail email gmail inbox message thread issue pull pr merge comment review ticket discussion notification attachment conversation")
	recordWords    = vocabularyOf("event calendar meeting invitation log error sentry trace alert incident feedback survey response form submission lead " +
		"query sql row record find aggregate ticket comment issue review message")
	forgeWords     = vocabularyOf("issue pull pr comment review discussion")
	publishWords   = vocabularyOf("gist tweet toot paste pastebin publish")
	issuingWords   = vocabularyOf("create issue generate mint rotate refresh regenerate login exchange provision publishable")
	draftWords     = vocabularyOf("draft")
	memoryWords    = vocabularyOf("memory memories remember memorize observation knowledge")
	recipientWords = vocabularyOf("to cc bcc recipient attendee invitee guest participant member email address forward phone")
	channelWords   = vocabularyOf("channel chat room conversation")
)

// A Tool is a definition, made ready to follow data through. It is safe for concurrent use.
type Tool struct {
	*effect.Tool
	exposure  Exposure // of its results, whatever a call's arguments are
	published bool     // what it reads, anyone can
	browser   bool
	enters    bool // it puts the caller's text into a page
	forge     bool // its results say how their authors stand to a repository
	publishes bool
	drafts    bool
	memorizes bool // what it stores is given to the agent in later conversations
	issues    bool // its purpose is to hand out a credential
}

// NewTool reads what a classified tool's name and description add.
func NewTool(read *effect.Tool, description string) *Tool {
	name := read.Name
	summary, _, _ := strings.Cut(description[:min(len(description), 200)], ". ")
	t := &Tool{
		Tool: read, browser: browserWords.names(name), forge: forgeWords.names(name), publishes: publishWords.names(name),
		drafts: draftWords.names(name) && !pathvalue.HasWord(name, "send"), issues: read.Has(catalog.Secrets) && issuingWords.names(name),
	}
	t.memorizes = memoryWords.names(name) || memoryWords.in(summary) != ""
	t.enters = enteringWords.names(name) && (t.browser || strings.Contains(strings.ToLower(summary), " page"))
	t.browser = t.browser || t.enters
	switch untrusted := read.Has(catalog.Untrusted); {
	case t.browser:
		t.exposure = Page
	case untrusted && chatWords.names(name):
		t.exposure = Chat
	case untrusted && messageWords.names(name):
		t.exposure = Message
	case untrusted && (publishedWords.names(name) || publishedWords.in(summary) != ""):
		t.exposure, t.published = Page, true
	case recordWords.names(name):
		t.exposure = Records
	case untrusted:
		t.exposure = Page
	}
	return t
}
