package api

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/vault"
)

func TestFreeLookupsAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	for i := range DefaultFreeRate {
		r := s.do("GET /servers/silent", "", "", "X-Forwarded-For", fmt.Sprintf("192.0.2.%d", i)).want(http.StatusOK)
		if got := r.header.Get("RateLimit-Remaining"); got != fmt.Sprint(DefaultFreeRate-1-i) {
			t.Fatalf("request %d: %s remaining", i, got)
		}
	}
	s.do("GET /lookup?q=silent", "", "").wantProblem(rateLimited, "60 requests a minute")
	s.do("GET /export", "guess", "").wantProblem(rateLimited, "60 requests a minute")
	s.do("GET /stats", "", "").want(http.StatusOK)
	s.get("/lookup?q=silent").want(http.StatusOK)
}

func TestKeyedRoutesRefuseWhatIsNoActiveKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{FreeRate: 1000})
	revoked, revokedSecret := s.issue(licence.Terms{Rate: 100})
	_, expiredSecret := s.issue(licence.Terms{Rate: 100, Expires: epoch.Add(time.Hour)})
	s.do("GET /servers", revokedSecret, "").want(http.StatusOK)
	s.do("GET /servers", expiredSecret, "").want(http.StatusOK)
	check(t, s.Licences.Revoke(t.Context(), revoked.ID, s.Now()))
	s.ahead.Add(int64(time.Hour))

	for _, r := range routes() {
		for secret, words := range map[string]string{
			"": "needs a licence key", revokedSecret: "revoked", expiredSecret: "expired", revoked.ID: "not known", vault.Hash(s.key): "not known",
		} {
			if r.needsKey() || r.access == free && secret != "" {
				reply := s.do(r.method+" "+placeholder.ReplaceAllString(r.path, "x"), secret, "")
				if reply.wantProblem(unauthorized, words); !strings.HasPrefix(reply.header.Get("WWW-Authenticate"), "Bearer") {
					t.Errorf("%s: no challenge", r.id)
				}
			}
		}
	}
}

func TestSecretIsNotStored(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	if strings.Contains(s.location, "://") {
		t.Skip("it reads SQLite's files")
	}
	var stored []byte
	for _, path := range must(filepath.Glob(s.location[:len(s.location)-len(".db")] + "*"))(t) {
		if !strings.HasSuffix(path, "-shm") { // it holds no rows, and Windows will not read it while it is locked
			stored = append(stored, must(os.ReadFile(path))(t)...)
		}
	}
	if !bytes.Contains(stored, []byte(vault.Hash(s.key))) || bytes.Contains(stored, []byte(s.key[len(s.key)-20:])) {
		t.Error("want the hash in the files, and not the secret")
	}
}

func TestQuotaIsExactAndRenewsMonthly(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	_, secret := s.issue(licence.Terms{Rate: 1000, Quota: 25})
	var admitted atomic.Int64
	var callers sync.WaitGroup
	for range 40 {
		callers.Go(func() {
			if s.do("GET /servers", secret, "").status == http.StatusOK {
				admitted.Add(1)
			}
		})
	}
	callers.Wait()
	if admitted.Load() != 25 {
		t.Errorf("admitted %d", admitted.Load())
	}
	s.serve() // a restart forgets nothing
	refused := s.do("GET /lookup?q=x", secret, "")
	if refused.wantProblem(quotaExceeded, "2030-02-01T00:00:00Z"); refused.header.Get("Retry-After") != "3600" {
		t.Errorf("headers %v", refused.header)
	}
	if usage := decode[licence.Usage](s.do("GET /usage", secret, "")); usage.Requests != 25 || usage.Days["2030-01-31"] != 25 || usage.Operations["listServers"] != 25 {
		t.Errorf("usage %+v", usage)
	}

	s.ahead.Add(int64(time.Hour))
	if left := s.do("GET /servers", secret, "").want(http.StatusOK).header.Get("Quota-Remaining"); left != "24" {
		t.Errorf("%s left in the new month", left)
	}
	if usage := decode[licence.Usage](s.do("GET /usage?month=2030-01", secret, "")); usage.Requests != 25 {
		t.Errorf("last month's usage %+v", usage)
	}
}

func TestRefusedRequestsUseNoQuotaAndNewTermsApplyAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	key, secret := s.issue(licence.Terms{Rate: 1, Quota: 10})
	s.do("GET /servers", secret, "").want(http.StatusOK)
	s.do("GET /servers", secret, "").wantProblem(rateLimited, "1 request a minute")
	key.Rate = 5
	check(t, s.Licences.SetTerms(t.Context(), key.ID, key.Terms))
	if left := s.do("GET /servers", secret, "").want(http.StatusOK).header.Get("Quota-Remaining"); left != "8" {
		t.Errorf("%s left", left)
	}
}

func TestRequestsDoNotWaitForACrawl(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	check(t, s.Catalog.DB().Write(t.Context(), func(*db.Tx) error {
		for _, target := range []string{"/lookup?q=silent", "/servers", "/changes", "/export"} {
			s.get(target).want(http.StatusOK)
		}
		return nil
	}))
}

func TestWebhooksBelongToTheirKey(t *testing.T) {
	t.Parallel()
	receiver := newReceiver(t)
	s := newSite(t, Options{Guard: must(netguard.New(receiver))(t)}).stock()
	created := decode[CreatedWebhook](s.do("POST /webhooks", s.key, hookTo(receiver)).want(http.StatusCreated))
	if head := must(s.Catalog.Head(t.Context(), nil))(t); created.Cursor != string(head) || !strings.HasPrefix(created.Secret, licence.SecretPrefix) {
		t.Errorf("created %+v", created)
	}
	if listed := s.get("/webhooks").body; !bytes.Contains(listed, []byte(created.ID)) || bytes.Contains(listed, []byte(licence.SecretPrefix)) {
		t.Errorf("listed %s", listed)
	}

	_, other := s.issue(licence.Terms{Rate: 100})
	if theirs := decode[WebhookList](s.do("GET /webhooks", other, "")); len(theirs.Webhooks) > 0 {
		t.Errorf("another key sees %+v", theirs)
	}
	s.do("POST /webhooks/"+created.ID+"/resume", other, "").want(http.StatusNotFound)
	s.do("DELETE /webhooks/"+created.ID, other, "").want(http.StatusNotFound)
	s.do("DELETE /webhooks/"+created.ID, s.key, "").want(http.StatusNoContent)

	s.do("POST /webhooks", s.key, hookTo(newReceiver(t))).wantProblem(badRequest, "may not contact")
	s.do("POST /webhooks", s.key, hookTo("not a URL")).wantProblem(badRequest, "http or https")
}
