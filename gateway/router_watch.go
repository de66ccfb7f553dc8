package gateway

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	// maxWatched is how many resources of one server a session may subscribe to.
	maxWatched = 256
	// rewatchDelay is the pause before a subscription that a modern server has ended is made again.
	rewatchDelay = 2 * time.Second
)

var errTooManyWatched = jsonrpc.Errorf(codeLimit, "Toolward: the limit of %d subscriptions to one server has been reached.", maxWatched)

// subscribe serves a legacy client's resources/subscribe and resources/unsubscribe.
func (r *routing) subscribe(c *call) {
	route, uri := r.find(c, byResource, c.name)
	if route == nil {
		c.denyUnrouted()
		return
	}
	l := r.link(c, route)
	if c.Method == methodUnsubscribe {
		l.unwatch(uri)
		c.succeed([]byte("{}"))
		return
	}
	if k, err := l.await(c.ctx, route); err != nil {
		c.failRoute(route, err)
	} else if err := k.watch(k.ownOrigin(route), uri); err != nil {
		c.reject(rpcError(err))
	} else {
		c.succeed([]byte("{}"))
	}
}

// listen serves a modern client's subscriptions/listen. The call stays in flight, where notices find it.
// A resource that a policy denies fails it all, and one whose server cannot watch it is left out of the acknowledgement.
func (r *routing) listen(c *call) {
	wanted := map[*Route][]string{}
	for _, c.name = range c.resources {
		route, uri := r.find(c, byResource, c.name)
		if route == nil {
			c.denyUnrouted()
			return
		}
		if wanted[route] = append(wanted[route], uri); len(wanted[route]) > maxWatched {
			c.reject(errTooManyWatched)
			return
		}
	}
	watched, denials := make([][][]byte, len(c.Routes.all)), make([]error, len(c.Routes.all))
	eachRoute(c.Routes.all, func(i int, route *Route) {
		l := r.link(c, route)
		if wanted[route] == nil {
			_, _ = l.connect(c.ctx, route) // after a failure, tend tries again
			return
		}
		k := l.awaitBriefly(c.ctx, route)
		for _, uri := range wanted[route] {
			if k == nil {
				return
			}
			if err := k.watch(k.ownOrigin(route), uri); err == nil {
				watched[i] = append(watched[i], rawjson.Quote(route.prefix.uri(uri)))
				context.AfterFunc(c.ctx, func() { l.unwatch(uri) })
			} else if codeOf(err) == codeDenied || codeOf(err) == codeLimit {
				denials[i] = err
			} else if codeOf(err) == codeTimeout {
				return
			}
		}
	})
	if i := slices.IndexFunc(denials, func(err error) bool { return err != nil }); i >= 0 {
		c.fail(denials[i])
		return
	}
	granted := []byte("{}")
	for _, kind := range listKinds {
		if c.wantsChanges(kind) {
			granted = rawjson.Set(granted, kind+"ListChanged", []byte("true"))
		}
	}
	if uris := slices.Concat(watched...); len(uris) > 0 {
		granted = rawjson.Set(granted, "resourceSubscriptions", rawjson.Array(uris))
	}
	c.acknowledging.Lock()
	defer c.acknowledging.Unlock()
	c.reply.send(jsonrpc.Request("", methodAcknowledged, c.inSubscription(rawjson.Set(nil, "notifications", granted))))
	c.acknowledged = true
}

// takesNotices reports whether c is a listen that may be sent them. A router's has to be acknowledged first.
func (c *call) takesNotices() bool {
	c.acknowledging.Lock()
	defer c.acknowledging.Unlock()
	return c.Method == methodListen && (c.acknowledged || c.session.routing == nil)
}

// resourceUpdated tells the clients that have subscribed to a resource of this server.
func (k *connection) resourceUpdated(params []byte) {
	own, ok := rawjson.String(rawjson.Get(params, "uri"))
	if !ok {
		return
	}
	uri, s := k.prefix.uri(own), k.routing.session
	params = rawjson.Set(nil, "uri", rawjson.Quote(uri))
	if !k.routing.shared() {
		s.unasked.send(jsonrpc.Request("", methodUpdated, params))
	}
	for _, c := range s.inFlight() {
		if c.takesNotices() && slices.Contains(c.resources, uri) && bytes.Equal(modernClient(c.meta).capabilities, k.client.capabilities) {
			c.reply.send(jsonrpc.Request("", methodUpdated, c.inSubscription(params)))
		}
	}
}

// watch subscribes to a resource, and does so again on each later connection until unwatch.
func (k *connection) watch(from origin, uri string) error {
	k.mu.Lock()
	full := k.watched[uri] == 0 && len(k.watched) >= maxWatched
	k.mu.Unlock()
	if full {
		return errTooManyWatched
	}
	if err := k.subscribe(from, uri); err != nil {
		k.check(err)
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.watched[uri] == 0 || k.routing.shared() { // one unsubscribe ends all of a legacy client's
		k.watched[uri]++
	}
	return nil
}

func (l *link) unwatch(uri string) {
	l.mu.Lock()
	last := l.watched[uri] == 1
	if l.watched[uri]--; l.watched[uri] <= 0 {
		delete(l.watched, uri)
	}
	l.mu.Unlock()
	k := l.current()
	if !last || k == nil {
		return
	}
	if w, ok := k.listens.LoadAndDelete(resourceKey(uri)); ok {
		w.(*watch).stop()
	} else if from, err := k.presentOrigin(); err == nil && !k.modern {
		_, err = k.request(from, methodUnsubscribe, rawjson.Set(nil, "uri", rawjson.Quote(uri)), k.routing.config().ListWait)
		k.check(err)
	}
}

func (k *connection) presentOrigin() (from origin, err error) {
	from = origin{token: k.session.lastToken(), front: routed}
	from.Caller, err = k.authenticate(context.Background(), from.token)
	return from, err
}

func (k *connection) subscribe(from origin, uri string) error {
	if k.modern {
		return k.listen(from, resourceKey(uri), rawjson.Set(nil, "resourceSubscriptions", rawjson.Array([][]byte{rawjson.Quote(uri)})))
	}
	_, err := k.request(from, methodSubscribe, rawjson.Set(nil, "uri", rawjson.Quote(uri)), k.routing.config().ListWait)
	return err
}

// watchLists has a modern server announce changes to its lists, as a legacy one does unasked.
func (k *connection) watchLists(from origin) {
	var wanted []byte
	for _, kind := range listKinds {
		if k.modern && k.offers(kind, "listChanged") {
			wanted = rawjson.Set(wanted, kind+"ListChanged", []byte("true"))
		}
	}
	if wanted != nil {
		k.check(k.listen(from, listsKey, wanted))
	}
}

// restoreState gives a new connection the level and the subscriptions that the client has asked for.
func (k *connection) restoreState(from origin) {
	k.passLevel(from)
	k.mu.Lock()
	uris := slices.Collect(maps.Keys(k.watched))
	k.mu.Unlock()
	for _, uri := range uris {
		k.check(k.subscribe(from, uri))
	}
}

// A watchKey tells a connection's subscriptions to a modern server apart.
type watchKey string

const listsKey watchKey = "lists"

func resourceKey(uri string) watchKey { return watchKey("resource " + uri) }

// A watch is a subscription to a modern server, and the replier of its call.
type watch struct {
	unprompted
	key     watchKey
	wanted  []byte
	call    *call
	first   sync.Once
	outcome chan error // takes nil for the acknowledgement, or the error that came instead

	acknowledged atomic.Bool
}

// listen makes a subscription in place of the one under the same key, and waits for the server to acknowledge it.
func (k *connection) listen(from origin, key watchKey, wanted []byte) error {
	w := &watch{unprompted: unprompted{k}, key: key, wanted: wanted, outcome: make(chan error, 1)}
	if w.call = k.newCall(from, "0", methodListen, k.modernParams(rawjson.Set(nil, "notifications", wanted)), w); w.call == nil {
		return <-w.outcome
	}
	old, replaces := k.listens.Swap(key, w)
	go k.session.advance(arrived, w.call)
	wait := k.routing.config().ListWait
	defer time.AfterFunc(wait, func() {
		if w.settle(errUnanswered(methodListen, wait)) {
			w.stop()
		}
	}).Stop()
	err := <-w.outcome
	switch {
	case err != nil && !replaces:
		k.listens.CompareAndDelete(key, w)
	case replaces && (err == nil || !k.listens.CompareAndSwap(key, w, old)):
		old.(*watch).stop()
	}
	return err
}

// settle reports whether err is the subscription's first outcome.
func (w *watch) settle(err error) (first bool) {
	w.first.Do(func() {
		first = true
		w.acknowledged.Store(err == nil)
		w.outcome <- err
	})
	return first
}

func (w *watch) stop() { w.call.abandon(audit.Cancelled, nil, nil) }

func (w *watch) send(message []byte) {
	if method, _ := rawjson.String(rawjson.Get(message, "method")); method == methodCancelled {
		return // finish follows
	} else if method != methodAcknowledged {
		w.unprompted.send(message)
	} else if w.key == listsKey || rawjson.Get(message, "params", "notifications", "resourceSubscriptions") != nil {
		w.settle(nil)
	} else if w.settle(jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found: the server does not watch this resource")) {
		go w.stop()
	}
}

// finish makes the subscription again if it was the server that ended it.
func (w *watch) finish(response []byte, _ int) {
	k := w.conn
	_, err := readResponse(response)
	if err == nil {
		err = errEnded
	}
	if w.settle(err) {
		return
	}
	k.check(err)
	time.AfterFunc(rewatchDelay, func() {
		if !k.listens.CompareAndDelete(w.key, w) || k.failed() || !w.acknowledged.Load() {
			return
		}
		from, err := k.presentOrigin()
		if err == nil {
			err = k.listen(from, w.key, w.wanted)
		}
		if k.check(err); err == nil && w.key == listsKey { // a change may have gone unheard
			k.routing.session.announceChange()
		}
	})
}
