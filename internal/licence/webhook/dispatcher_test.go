package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/vault"
)

type message struct {
	header http.Header
	body   string
	Event
}

// A rig is a dispatcher with one webhook, whose receiver answers with status.
type rig struct {
	*Dispatcher
	t    *testing.T
	key  licence.Key
	now  time.Time
	adds int

	mu       sync.Mutex
	status   int
	received []message
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newRig(t *testing.T, minSeverity catalog.Risk) *rig {
	t.Parallel()
	r := &rig{t: t, status: http.StatusOK, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	receiver := httptest.NewServer(r)
	t.Cleanup(receiver.Close)
	location := dbtest.Location(t)
	store, err := catalogdb.Open(t.Context(), location, catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade})
	r.check(err)
	state, err := statedb.Open(t.Context(), location)
	r.check(err)
	t.Cleanup(func() { store.Close(); state.Close() })
	guard, err := netguard.New(receiver.URL)
	r.check(err)
	r.start(store, state.Licences().WithKey(r.vault("ab")), guard)

	r.key, _, err = r.licences.Issue(t.Context(), licence.Plans()[0].Terms("Example Ltd"), r.now)
	r.check(err)
	head, err := store.Head(t.Context(), nil)
	r.check(err)
	r.check(r.licences.AddWebhook(t.Context(), licence.NewWebhook(r.key.ID, receiver.URL, minSeverity, string(head), r.now)))
	return r
}

func (r *rig) start(c *catalogdb.Catalog, l *licencedb.Store, guard *netguard.Guard) {
	r.Dispatcher = NewDispatcher(c, l, nil, guard, slog.New(slog.NewTextHandler(r.t.Output(), nil)))
	r.Now = func() time.Time { return r.now }
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	m := message{header: request.Header, body: string(body)}
	if err := json.Unmarshal(body, &m.Event); err != nil {
		r.t.Errorf("%s %s: %v", request.Method, request.URL, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received = append(r.received, m)
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(r.status)
}

// addServers makes one change of low severity for each.
func (r *rig) addServers(n int) {
	observations := make([]catalog.Observation, n)
	for i := range observations {
		r.adds++
		observations[i].Listing = catalog.Listing{ID: fmt.Sprint("npm:s", r.adds), Source: catalog.Source{Kind: "npm"}}
	}
	_, err := r.catalog.Ingest(r.t.Context(), observations...)
	r.check(err)
}

// round waits, runs a round in which the receiver answers with status, and returns what that received.
func (r *rig) round(wait time.Duration, status int) []message {
	r.mu.Lock()
	r.now, r.status, r.received = r.now.Add(wait), status, nil
	r.mu.Unlock()
	r.Round(r.t.Context())
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.received
}

func (r *rig) hook() licence.Webhook {
	hooks, err := r.licences.Webhooks(r.t.Context(), r.key.ID)
	r.check(err)
	return hooks[0]
}

func TestChangesArriveSignedInOrderAndOnce(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.addServers(230)
	var rounds sync.WaitGroup
	for range 4 { // as several processes would
		rounds.Go(func() { r.Round(t.Context()) })
	}
	rounds.Wait()

	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.hook().Secret, "whsec_"))
	r.check(err)
	count := 0
	for _, m := range r.received {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%d.%s", m.header.Get("webhook-id"), r.now.Unix(), m.body)
		if got, want := m.header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)); got != want {
			t.Errorf("signature %s, want %s", got, want)
		}
		for _, change := range m.Changes {
			if count++; change.Server != fmt.Sprint("s", count) {
				t.Fatalf("change %d is of %s", count, change.Server)
			}
		}
	}
	if count != 230 || len(r.received) != 3 || len(r.round(time.Hour, http.StatusOK)) > 0 {
		t.Errorf("got %d changes, and then %d messages", count, len(r.received))
	}
}

func TestRetryRepeatsTheMessageAfterALongerWait(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.addServers(1)
	first := r.round(0, http.StatusInternalServerError)[0]
	r.addServers(1)
	for _, wait := range []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second} {
		if early := r.round(wait-time.Second, http.StatusOK); len(early) > 0 {
			t.Fatalf("retried before %s", wait)
		}
		again := r.round(time.Second, http.StatusTemporaryRedirect)
		if len(again) != 1 || again[0].body != first.body || again[0].header.Get("Webhook-Id") != first.header.Get("Webhook-Id") {
			t.Fatalf("after %s: got %v, want %v", wait, again, first)
		}
	}
	if hook := r.hook(); hook.Failures != 4 || !strings.Contains(hook.LastError, "redirects are not followed") {
		t.Errorf("got %+v", hook.Delivery)
	}
	if got := r.round(time.Hour, http.StatusNoContent); len(got) != 2 || got[1].Changes[0].Server != "s2" || r.hook().Failures != 0 {
		t.Errorf("once the receiver is back: %v", got)
	}
}

func TestPausedWebhookLosesNothing(t *testing.T) {
	for status, attempts := range map[int]int{http.StatusGone: 1, http.StatusBadGateway: maxFailures} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			r, made := newRig(t, catalog.RiskLow), 0
			r.addServers(1)
			for range maxFailures + 5 {
				made += len(r.round(slowest, status))
			}
			if made != attempts || !r.hook().Paused {
				t.Fatalf("%d attempts, and %+v", made, r.hook().Delivery)
			}
			r.check(r.licences.ResumeWebhook(t.Context(), r.key.ID, r.hook().ID))
			if got := r.round(0, http.StatusOK); len(got) != 1 || got[0].Changes[0].Server != "s1" {
				t.Errorf("after resuming: %v", got)
			}
		})
	}
}

func TestGuardIsAskedAtEachDelivery(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.start(r.catalog, r.licences, nil) // the operator no longer allows the receiver's address
	r.addServers(1)
	if got := r.round(0, http.StatusOK); len(got) > 0 || !strings.Contains(r.hook().LastError, "may not contact") {
		t.Errorf("received %v, and %+v", got, r.hook().Delivery)
	}
}

func TestEndedKeyGetsNothing(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.addServers(1)
	r.key.Expires = r.now.Add(time.Hour)
	r.check(r.licences.SetTerms(t.Context(), r.key.ID, r.key.Terms))
	expired := r.round(time.Hour, http.StatusOK)
	r.key.Expires = time.Time{}
	r.check(r.licences.SetTerms(t.Context(), r.key.ID, r.key.Terms))
	renewed := r.round(0, http.StatusOK)
	r.addServers(1)
	r.check(r.licences.Revoke(t.Context(), r.key.ID, r.now))
	if revoked := r.round(0, http.StatusOK); len(expired) != 0 || len(renewed) != 1 || len(revoked) != 0 {
		t.Errorf("messages: %d when expired, %d when renewed, %d when revoked", len(expired), len(renewed), len(revoked))
	}
}

func TestMinorChangesArePassedOver(t *testing.T) {
	r := newRig(t, catalog.RiskHigh)
	r.addServers(3)
	head, err := r.catalog.Head(t.Context(), nil)
	r.check(err)
	if got := r.round(0, http.StatusOK); len(got) > 0 || r.hook().Cursor != string(head) {
		t.Errorf("received %v, and %+v", got, r.hook().Delivery)
	}
}

func TestStaleCursorIsAnnounced(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.exclude = catalogdb.Exclusions{"smithery"}
	reset := r.round(0, http.StatusOK)
	r.addServers(1)
	if after := r.round(0, http.StatusOK); len(reset) != 1 || reset[0].Type != Reset || len(after) != 1 || after[0].Type != Changed {
		t.Errorf("got %v, then %v", reset, after)
	}
}

func (r *rig) vault(digits string) *vault.Vault {
	v, err := vault.New([]byte(strings.Repeat(digits, 32)))
	r.check(err)
	return v
}

func TestNothingIsSignedWithASecretThatIsLost(t *testing.T) {
	r := newRig(t, catalog.RiskLow)
	r.licences = r.licences.WithKey(r.vault("cd"))
	r.addServers(1)
	if sent := r.round(0, http.StatusOK); len(sent) > 0 || !strings.Contains(r.hook().LastError, "make a new webhook") {
		t.Errorf("%d messages were sent, and the licensee is told %q", len(sent), r.hook().LastError)
	}
}
