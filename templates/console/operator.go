package console

import (
	"time"

	"github.com/toolward/toolward/catalog"
)

// MessagesPerPage is the length of a full page of messages.
const MessagesPerPage = 200

// A Message is what a visitor sent through the contact form.
type Message struct {
	ID                                     int64
	Received                               time.Time
	Topic, Name, Email, Organization, Body string
}

// An Override is the operator's choice of a category for a tool.
type Override struct {
	Server, Tool string
	catalog.Override
	Lapsed bool // the definition has changed since
}

// A Crawl is a run of the crawler, with what went wrong in it.
type Crawl struct {
	Started                    time.Time
	Sources, State, Summary    string
	Tasks, TasksDone, Problems int
	Details                    []string // of the first problems
}
