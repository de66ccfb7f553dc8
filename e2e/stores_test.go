//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

// TestStoresKeepTheContract runs on real servers the tests of every package that takes its database from dbtest.
func TestStoresKeepTheContract(t *testing.T) {
	postgres, redis := e2etest.StartPostgres(t, "fsync=off", "max_connections=300"), e2etest.StartRedis(t)
	list := exec.Command("go", "list", "-C", corpus.Root(t), "-f", `{{.ImportPath}} {{.TestImports}} {{.XTestImports}}`, "./...")
	args := []string{"test", "-C", corpus.Root(t), "-count=1", "-timeout=20m"}
	for line := range strings.Lines(string(must(list.Output()))) {
		if name, imports, _ := strings.Cut(line, " "); strings.Contains(imports, "/dbtest") {
			args = append(args, name)
		}
	}
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), dbtest.PostgresVariable+"="+postgres.URL, dbtest.RedisVariable+"="+redis.URL)
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
}

// installOnPostgres returns an installation on a server of its own.
func installOnPostgres(tb testing.TB) (*e2etest.Installation, *e2etest.Server) {
	postgres := e2etest.StartPostgres(tb)
	return e2etest.InstallOn(tb, postgres.URL), postgres
}

func TestStoresAreMigratedOnceByReplicasThatStartTogether(t *testing.T) {
	in, postgres := installOnPostgres(t)
	var replicas []*e2etest.Process
	for range 4 {
		replicas = append(replicas, e2etest.Start(t, in.Command("serve", "--listen", "127.0.0.1:0")))
	}
	for _, replica := range replicas {
		download(t, replica.Await(`Serving the catalog at (\S+)\n`)[1]+"/healthz")
	}
	dbtest.Exec(t, postgres.URL, `DO $$ BEGIN
		ASSERT (SELECT count(*) = count(DISTINCT version_id) FROM catalog_migrations);
		ASSERT (SELECT count(*) = count(DISTINCT version_id) FROM state_migrations);
	END $$`)
}

func TestStoresKeepAWrongPasswordOutOfMessages(t *testing.T) {
	in, postgres := installOnPostgres(t)
	redis := e2etest.StartRedis(t)
	for _, args := range [][]string{
		{"log", "--db", strings.Replace(postgres.URL, postgres.Password, "hunter2", 1)},
		{"serve", "--listen", "127.0.0.1:0", "--counters", strings.Replace(redis.URL, redis.Password, "hunter2", 1)},
	} {
		output, err := in.Command(args...).CombinedOutput()
		if text := string(output); err == nil || !strings.Contains(text, "password") || strings.Contains(text, "hunter2") {
			t.Errorf("%s: %v: %s", args[0], err, text)
		}
	}
}

func TestStoresServeTheSameAfterACopy(t *testing.T) {
	before, postgres := e2etest.Install(t), e2etest.StartPostgres(t)
	before.Run("crawl", "testdata/site-servers.jsonl")
	key := strings.TrimSpace(before.Run("admin", "keys", "create", "acme"))
	upstream := newCountingServer(t)
	gateway, process := startLimitedGateway(t, before, upstream, 5)
	callUntilLimit(t, []string{gateway}, 1, nil)
	process.Stop()

	if out := before.Run("admin", "copy", postgres.URL); !strings.HasPrefix(out, "Copied and verified") {
		t.Errorf("copy printed %q", out)
	}
	after := e2etest.InstallOn(t, postgres.URL)
	if was, is := before.Run("log", "--json"), after.Run("log", "--json"); was != is || was == "" {
		t.Errorf("the log was\n%s\nand is\n%s", was, is)
	}
	oldSite, _ := before.Serve()
	newSite, _ := after.Serve()
	for _, path := range []string{"/api/v1/stats", "/api/v1/export", "/api/v1/changes", "/suggest?q=del", "/suggest?q=list"} {
		var was, is strings.Builder
		fetchInto(t, &was, oldSite+path, key)
		if fetchInto(t, &is, newSite+path, key); was.String() != is.String() {
			t.Errorf("%s was\n%.500s\nand is\n%.500s", path, &was, &is)
		}
	}

	gateway, _ = startLimitedGateway(t, after, upstream, 7)
	if callUntilLimit(t, []string{gateway}, 1, nil); upstream.calls.Load() != 7 {
		t.Errorf("%d calls ran, before and after, under a limit of 7", upstream.calls.Load())
	}
	file := filepath.Join(t.TempDir(), "later.jsonl")
	must(0, os.WriteFile(file, []byte(`{"id":"npm:later","name":"later","tools":[{"name":"read_later"}]}`+"\n"), 0o600))
	var crawl struct{ Servers int }
	must(0, json.Unmarshal([]byte(after.Run("crawl", "--json", file)), &crawl))
	if got, want := fmt.Sprint(crawl.Servers), fmt.Sprint(countCatalog(t, oldSite).Servers+1); got != want {
		t.Errorf("%s servers after one more was crawled, want %s", got, want)
	}
}
