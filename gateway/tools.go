package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

const (
	// A list is trusted for as long as the server says, within these bounds, or until it announces a change.
	minListAge, maxListAge = time.Second, time.Minute

	listTimeout  = 30 * time.Second // for each page
	maxListPages = 1000
	maxRefetches = 3 // of a list that changes while it is being fetched
)

// A toolCache is a session's view of the upstream's tools. It is guarded by the session's lock.
type toolCache struct {
	byName  map[string][]*definition
	expires time.Time
	epoch   int     // counts the times that it was voided
	waiting []*call // for the fetch that is under way, in order of arrival
}

func (t *toolCache) current() map[string][]*definition {
	if time.Now().After(t.expires) {
		return nil
	}
	return t.byName
}

// lookUp returns the definitions of the tool that c calls. If they have to be
// fetched first, it reports false, and c is resumed after that.
func (s *session) lookUp(c *call) (listed []*definition, known bool) {
	needed := c.version != "" || c.Policy.NeedsDefinition(c.name) || // modern headers depend on the schema
		s.g.config.Reviewer != nil && c.Policy.Lists(c.name, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	listed = s.tools.current()[c.name]
	if !needed || listed != nil && s.tools.waiting == nil {
		return listed, true
	}
	if s.tools.waiting == nil {
		go s.fetchForWaiting()
	}
	s.tools.waiting = append(s.tools.waiting, c)
	return nil, false
}

// fetchForWaiting resumes the calls that wait for the list, fetching it if that is still needed.
// Calls that arrive meanwhile queue behind them, so that none overtakes another.
func (s *session) fetchForWaiting() {
	for {
		s.mu.Lock()
		calls, byName := s.tools.waiting, s.tools.current()
		if s.tools.waiting = []*call{}; len(calls) == 0 {
			s.tools.waiting = nil
		}
		s.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		var err error
		if i := slices.IndexFunc(calls, func(c *call) bool { return byName[c.name] == nil }); i >= 0 {
			byName, err = s.fetchSettled(calls[i].origin, calls[i].params)
		}
		if err != nil {
			s.g.config.Log.Warn("could not get the server's list of tools", "error", err)
		}
		s.resume(calls, func(c *call) bool { return s.judgeTool(c, byName[c.name], err) })
	}
}

func (s *session) fetchSettled(from origin, like params) (map[string][]*definition, error) {
	for attempt := 1; ; attempt++ {
		s.mu.Lock()
		epoch := s.tools.epoch
		s.mu.Unlock()
		list, lastPage, err := s.fetchTools(from, like)
		if err != nil {
			return nil, err
		}
		if byName, current := s.keepTools(epoch, list, lastPage); current || attempt == maxRefetches {
			return byName, nil
		}
	}
}

// fetchTools asks for every page, in the revision of the request that needs them.
func (s *session) fetchTools(from origin, like params) (list []*definition, lastPage []byte, err error) {
	params := []byte("{}")
	for _, key := range []string{transport.MetaVersion, transport.MetaCapabilities, transport.MetaClientInfo} {
		if value := jsonrpc.Get(like.meta, key); value != nil {
			params = jsonrpc.SetPath(params, value, "_meta", key)
		}
	}
	seen := map[string]bool{}
	for len(seen) < maxListPages && len(list) <= maxTools {
		result, err := s.ask(from, methodListTools, params)
		if err != nil {
			return nil, nil, err
		}
		items, err := pickList(result, "tools")
		if err != nil {
			return nil, nil, err
		}
		for raw := range jsonrpc.Elements(items) {
			if def := s.g.define(raw); def != nil {
				list = append(list, def)
			}
		}
		cursor := nextCursor(like.version, result)
		if cursor == nil || seen[string(cursor)] {
			return list, result, nil
		}
		seen[string(cursor)], params = true, jsonrpc.Set(params, "cursor", cursor)
	}
	return nil, nil, fmt.Errorf("the list is longer than the limit of %d tools or %d pages", maxTools, maxListPages)
}

// keepTools caches a whole list, unless the cache was voided since it was asked for.
func (s *session) keepTools(epoch int, list []*definition, lastPage []byte) (byName map[string][]*definition, current bool) {
	byName = make(map[string][]*definition, len(list))
	for _, def := range list {
		byName[def.name] = append(byName[def.name], def)
	}
	age := maxListAge
	if ms, err := strconv.ParseInt(string(jsonrpc.Get(lastPage, "ttlMs")), 10, 32); err == nil {
		age = min(max(time.Duration(ms)*time.Millisecond, minListAge), maxListAge)
	}
	s.g.definitions.listed(list)
	s.mu.Lock()
	defer s.mu.Unlock()
	if current = epoch == s.tools.epoch; current {
		s.tools.byName, s.tools.expires = byName, time.Now().Add(age)
	}
	return byName, current
}

// notePage learns from a list that the client asked for, so that calls are never
// judged by an older definition than the one that the client has seen.
func (s *session) notePage(epoch int, page []*definition, whole bool, result []byte) {
	if whole {
		if _, current := s.keepTools(epoch, page, result); current {
			return
		}
	}
	s.mu.Lock()
	known := s.tools.byName
	s.mu.Unlock()
	if slices.ContainsFunc(page, func(def *definition) bool { return !slices.Contains(known[def.name], def) }) {
		s.forgetTools()
	}
}

func (s *session) forgetTools() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools.byName = nil
	s.tools.epoch++
}

// An inbox takes the response to one of the gateway's own requests.
type inbox chan []byte

func (inbox) begin(transport.Cue)             {}
func (inbox) send([]byte)                     {}
func (i inbox) finish(response []byte, _ int) { i <- response }

// ask makes a request of the gateway's own, and returns its result.
func (s *session) ask(from origin, method string, params []byte) ([]byte, error) {
	reply := make(inbox, 1)
	a := parseArrival(jsonrpc.Request("0", method, params), reply)
	if a.err != nil {
		return nil, a.err
	}
	from.header = withoutMirrors(from.header)
	c := &call{Message: a.Message, origin: from, params: a.params, reply: reply, internal: true}
	if _, err := s.register(c); err != nil {
		return nil, err
	}
	defer time.AfterFunc(listTimeout, func() {
		s.abandon(c, audit.TimedOut, jsonrpc.Errorf(codeTimeout, "The server did not answer %s within %v.", method, listTimeout))
	}).Stop()
	s.forward([]*call{c})
	response, err := jsonrpc.ParseLenient(<-reply)
	if err != nil {
		return nil, errors.New("the request was cancelled")
	}
	return response.Result, response.Err()
}
