package gateway

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// maxPageSize is large, because many clients read only the first page.
const maxPageSize = 2 << 20

// A routedList is one that a router puts together from those of all servers.
type routedList struct {
	transport.List
	capability []string // that a server must offer to be asked
}

var routedLists = map[string]routedList{
	methodListTools:     {List: transport.ToolList},
	methodListPrompts:   newRoutedList(methodListPrompts, "prompts", "prompts"),
	methodListResources: newRoutedList(methodListResources, "resources", "resources"),
	methodListTemplates: newRoutedList(methodListTemplates, "resourceTemplates", "resources"),
	methodListTasks:     newRoutedList(methodListTasks, "tasks", "tasks", "list"),
}

func newRoutedList(method, member string, capability ...string) routedList {
	list := transport.ToolList
	list.Method, list.Member = method, member
	return routedList{list, capability}
}

// list answers with a page of all servers' items, in the order of their prefixes.
func (r *routing) list(c *call) {
	list := routedLists[c.Method]
	first, skipped, ok := readCursor(rawjson.Get(c.Params, "cursor"))
	if !ok {
		c.reject(jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: this cursor is not one that was given"))
		return
	}
	routes := slices.DeleteFunc(slices.Clone(c.Routes.all), func(route *Route) bool { return route.prefix < first })
	parts := make([][][]byte, len(routes))
	eachRoute(routes, func(i int, route *Route) {
		// A handshake from before the person connected their account does not show all that the server offers.
		if k := r.link(c, route).awaitBriefly(c.ctx, route); k != nil && (list.capability == nil || route.Connect != "" || k.offers(list.capability...)) {
			parts[i] = k.items(c, route, list)
		}
	})
	var page [][]byte
	var result []byte
	size := 0
gather:
	for i, items := range parts {
		for n, item := range items {
			if routes[i].prefix == first && n < skipped {
				continue
			}
			if size += len(item); size > maxPageSize && page != nil {
				result = rawjson.Set(nil, "nextCursor", cursorAt(routes[i].prefix, n))
				break gather
			}
			page = append(page, item)
		}
	}
	c.succeed(rawjson.Set(result, list.Member, rawjson.Array(page)))
}

func cursorAt(p prefix, n int) []byte {
	return rawjson.Quote(base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s %d", p, n)))
}

func readCursor(cursor []byte) (p prefix, n int, ok bool) {
	if rawjson.IsNull(cursor) || string(cursor) == `""` {
		return "", 0, true
	}
	encoded, _ := rawjson.String(cursor)
	decoded, decodeErr := base64.RawURLEncoding.DecodeString(encoded)
	server, count, _ := strings.Cut(string(decoded), " ")
	n, err := strconv.Atoi(count)
	return prefix(server), n, decodeErr == nil && err == nil && n >= 0
}

// A listing is one server's part of a list. It is fetched for each request, and kept only to stand in while the server is slow. The link's lock guards it.
type listing struct {
	routedList
	view     string // that it was filtered by
	items    [][]byte
	fetching chan struct{} // nil unless a fetch is under way
	due      time.Time     // until when requests wait for that
	slow     bool          // the last fetch took longer than they wait
	missed   bool          // the client has an answer from before the fetch
	failures int
	failedAt time.Time
}

func (l *listing) wantsRetry() bool {
	return l.failures > 0 && l.fetching == nil && time.Since(l.failedAt) >= backoff(l.failures)
}

// items returns the server's part of a list, or the last one if the server is slow. The client is then told if they turn out to differ.
func (k *connection) items(c *call, route *Route, list routedList) [][]byte {
	from := k.ownOrigin(route)
	k.mu.Lock()
	l := k.listings[list.Method]
	if l == nil || l.view != from.view() {
		l = &listing{routedList: list, view: from.view()}
		k.listings[list.Method] = l
	}
	if l.fetching == nil {
		k.startFetch(from, route, l)
	}
	fetching, due := l.fetching, l.due
	k.mu.Unlock()
	waitUntil(c.ctx, fetching, due)
	k.mu.Lock()
	defer k.mu.Unlock()
	l.missed = l.missed || l.fetching == fetching
	return l.items
}

func (k *connection) retryLists(route *Route) {
	from := k.ownOrigin(route)
	k.mu.Lock()
	defer k.mu.Unlock()
	for method, l := range k.listings {
		if l.view != from.view() {
			delete(k.listings, method)
		} else if l.wantsRetry() {
			l.missed = true
			k.startFetch(from, route, l)
		}
	}
}

// startFetch reads all pages of a list in the background. The caller holds the lock.
func (k *connection) startFetch(from origin, route *Route, l *listing) {
	began, wait := time.Now(), k.routing.config().ListWait
	if l.fetching, l.due = make(chan struct{}), began.Add(wait); l.slow {
		l.due = began.Add(min(wait, retryWait))
	}
	go func() {
		items, err := k.fetch(from, l.routedList)
		unconnected := route.lacksAccount(err)
		if unconnected && l.Method == methodListTools {
			items = [][]byte{route.placeholder()}
		}
		k.mu.Lock()
		news := l.missed && !slices.EqualFunc(items, l.items, bytes.Equal)
		close(l.fetching)
		l.items, l.fetching, l.missed, l.slow = items, nil, false, time.Since(began) > wait
		if l.failures++; err == nil {
			l.failures = 0
		}
		l.failedAt = time.Now()
		first := l.failures == 1 && !unconnected
		k.mu.Unlock()
		if first {
			k.gateway.config.Log.Warn("a list is given without this server", "method", l.Method, "error", err)
		}
		if k.check(err); news && l.Method != methodListTasks {
			kind, _, _ := strings.Cut(l.Method, "/")
			k.routing.session.announce(kind)
		}
	}()
}

func (k *connection) fetch(from origin, list routedList) ([][]byte, error) {
	items, err := list.Read(k.era(), k.ownParams([]byte("{}")), func(params []byte) ([]byte, error) {
		return k.request(from, list.Method, params, listTimeout)
	})
	if codeOf(err) == jsonrpc.CodeMethodNotFound || codeOf(err) == jsonrpc.CodeInternal && list.capability == nil && !k.offers("tools") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for i, item := range items {
		if list.Method == methodListTools && k.modern && !k.routing.shared() {
			item = legacyTool(item)
		}
		items[i] = k.prefix.showItem(list.Method, item)
	}
	return items, nil
}

// listChanged forgets the lists of a kind, and tells the client.
func (k *connection) listChanged(kind string) {
	k.mu.Lock()
	for method := range k.listings {
		if strings.HasPrefix(method, kind+"/") {
			delete(k.listings, method)
		}
	}
	k.mu.Unlock()
	k.routing.session.announce(kind)
}
