package gateway

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	// A list is trusted for as long as the server says, within these bounds, or until it announces a change.
	minListAge, maxListAge = time.Second, time.Minute

	listTimeout  = 30 * time.Second // for each page
	maxRefetches = 3                // of a list that changes while it is being fetched
)

// toolsByName holds several definitions under a name if the server lists several.
type toolsByName map[string][]*definition

// A toolCache is an upstream's copy of its server's list of tools.
type toolCache struct {
	mu       sync.Mutex
	byName   toolsByName
	expires  time.Time
	epoch    int // counts the times that it was voided
	fetching bool
	waiting  []*call // for the fetch, in order of arrival
}

// current returns the list unless it has expired. The caller holds the lock.
func (t *toolCache) current() toolsByName {
	if time.Now().After(t.expires) {
		return nil
	}
	return t.byName
}

func (t *toolCache) void() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName = nil
	t.epoch++
}

func (t *toolCache) currentEpoch() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.epoch
}

// findDefinition gives a tool call the definitions listed under its name. If they have to be fetched, it keeps the call until then.
func (c *call) findDefinition() (goesOn bool) {
	t := &c.upstream.tools
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.epoch = t.epoch; c.treatment != byTool {
		return true
	}
	c.listed, c.listErr = t.current()[c.name], nil
	needed := c.era == transport.ModernEra || // its headers depend on the schema
		c.Policy.NeedsDefinition(c.name) || c.upstream.Reviewer != nil && c.Policy.Lists(c.name, "")
	if !needed || c.listed != nil && !t.fetching {
		return true
	}
	t.waiting = append(t.waiting, c)
	if !t.fetching {
		t.fetching = true
		go c.upstream.serveWaiting()
	}
	return false
}

// takeWaiting returns the calls that wait for the list, and the list if it is current. With no calls, the fetch is over.
func (t *toolCache) takeWaiting() ([]*call, toolsByName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	calls := t.waiting
	t.waiting, t.fetching = nil, len(calls) > 0
	return calls, t.current()
}

// serveWaiting resumes the calls that wait for the list, fetching it if that is still needed.
// Calls that arrive meanwhile queue behind them, so that none overtakes another.
func (u *upstream) serveWaiting() {
	for calls, byName := u.tools.takeWaiting(); len(calls) > 0; calls, byName = u.tools.takeWaiting() {
		var err error
		if i := slices.IndexFunc(calls, func(c *call) bool { return byName[c.name] == nil }); i >= 0 {
			byName, err = u.fetchTools(calls[i])
		}
		if err != nil {
			u.log.Warn("could not get the server's list of tools", "error", err)
		}
		for _, c := range calls {
			c.listed, c.listErr = byName[c.name], err
		}
		u.session.resume(defined, calls...)
	}
}

// fetchTools asks for the whole list, in the revision of the call that needs it, and again if it changes meanwhile.
func (u *upstream) fetchTools(needing *call) (toolsByName, error) {
	params := []byte("{}")
	for _, key := range []string{transport.MetaVersion, transport.MetaCapabilities, transport.MetaClientInfo} {
		if value := rawjson.Get(needing.meta, key); value != nil {
			params = rawjson.SetPath(params, value, "_meta", key)
		}
	}
	for attempt := 1; ; attempt++ {
		epoch := u.tools.currentEpoch()
		var page []byte
		items, err := transport.ToolList.Read(needing.era, params, func(params []byte) (_ []byte, err error) {
			page, err = u.ask(needing.origin, methodListTools, params)
			return page, err
		})
		if err != nil {
			return nil, err
		}
		if byName, current := u.keepTools(epoch, u.defineAll(items), page); current || attempt == maxRefetches {
			return byName, nil
		}
	}
}

// keepTools caches a whole list, unless the cache was voided since it was asked for.
func (u *upstream) keepTools(epoch int, list []*definition, lastPage []byte) (byName toolsByName, current bool) {
	byName = make(toolsByName, len(list))
	for _, def := range list {
		byName[def.name] = append(byName[def.name], def)
	}
	age := maxListAge
	if ms, err := strconv.ParseInt(string(rawjson.Get(lastPage, "ttlMs")), 10, 32); err == nil {
		age = min(max(time.Duration(ms)*time.Millisecond, minListAge), maxListAge)
	}
	u.definitions.listed(list)
	u.tools.mu.Lock()
	defer u.tools.mu.Unlock()
	if current = epoch == u.tools.epoch; current {
		u.tools.byName, u.tools.expires = byName, time.Now().Add(age)
	}
	return byName, current
}

// notePage learns from a list that the client asked for, so that calls are never
// judged by an older definition than the one that the client has seen.
func (u *upstream) notePage(epoch int, page []*definition, whole bool, result []byte) {
	if whole {
		if _, current := u.keepTools(epoch, page, result); current {
			return
		}
	}
	u.tools.mu.Lock()
	known := u.tools.byName
	u.tools.mu.Unlock()
	if slices.ContainsFunc(page, func(def *definition) bool { return !slices.Contains(known[def.name], def) }) {
		u.tools.void()
	}
}

// An ownReply takes the response to one of the gateway's own requests.
type ownReply chan []byte

func (ownReply) begin(transport.Cue)             {}
func (ownReply) send([]byte)                     {}
func (r ownReply) finish(response []byte, _ int) { r <- response }

// ask makes a request of the gateway's own, and returns its result.
func (u *upstream) ask(from origin, method string, params []byte) ([]byte, error) {
	reply := make(ownReply, 1)
	a := parseArrival(jsonrpc.Request("0", method, params), reply)
	if a.err != nil {
		return nil, a.err
	}
	from.header = withoutMirrors(from.header)
	c := &call{Message: a.Message, origin: from, params: a.params, session: u.session, upstream: u, reply: reply, internal: true}
	if _, err := u.session.track(c); err != nil {
		return nil, err
	}
	defer time.AfterFunc(listTimeout, func() {
		c.abandon(audit.TimedOut, errUnanswered(method, listTimeout), nil)
	}).Stop()
	u.send([]*call{c})
	return readResponse(<-reply)
}

func errUnanswered(method string, timeout time.Duration) *jsonrpc.Error {
	return jsonrpc.Errorf(codeTimeout, "The server did not answer %s within %v.", method, timeout)
}

// readResponse returns the result or the error that a replier was finished with.
func readResponse(data []byte) ([]byte, error) {
	response, err := jsonrpc.ParseLenient(data)
	if err != nil {
		return nil, errors.New("the request was cancelled")
	}
	return response.Result, response.Err()
}
