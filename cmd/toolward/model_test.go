package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestSecondOpinionCommands(t *testing.T) {
	var requests atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, `{"error":{"message":"bad key"}}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, `{"evidence":"qwzx","category":"Destructive","flags":[]}`)
	}))
	defer model.Close()

	dir := t.TempDir()
	const server = `{"id":"npm:%s","name":"%[1]s","tools":[{"name":"qwzx"},{"name":"list_notes","description":"Lists the notes."}]}` + "\n"
	if err := os.WriteFile(filepath.Join(dir, "servers.jsonl"), []byte(fmt.Sprintf(server, "parent")+fmt.Sprintf(server, "fork")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args, want string
		status     int
		requests   int32 // so far
	}{
		{"crawl servers.jsonl", "", 0, 0},
		{"classify servers.jsonl --model-key wrong", "bad key", 0, 1},
		{"admin review --model-key wrong", "1 tool got no second opinion", 1, 2},
		{"admin review --model-budget 10", "budget is spent", 0, 2},
		{"admin review", "qwzx: Destructive, was Other", 0, 3},
		{"admin review", "0 new, 0 cached", 0, 3},
		{"policy recommend npm:fork --profile baseline", `"hide"`, 0, 3},
		{"policy recommend npm:fork", "\"qwzx\": {\n      \"action\": \"require_approval\"", 0, 3},
		{"classify servers.jsonl --json --fail-on critical", `"model":"small"`, 3, 3},
	} {
		cmd := exec.CommandContext(t.Context(), "toolward", strings.Fields(step.args)...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "TOOLWARD_DB=catalog.db",
			"TOOLWARD_MODEL=small", "TOOLWARD_MODEL_URL="+model.URL, "TOOLWARD_MODEL_KEY=right", "TOOLWARD_MODEL_CACHE=cache")
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != step.status || !strings.Contains(string(out), step.want) || requests.Load() != step.requests {
			t.Fatalf("%s: status %d after %d requests, want %+v:\n%s", step.args, cmd.ProcessState.ExitCode(), requests.Load(), step, out)
		}
	}
}
