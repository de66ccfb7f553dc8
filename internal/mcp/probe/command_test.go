package probe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/sandbox"
)

// TestMain lets the tests start this binary as a server.
func TestMain(m *testing.M) {
	if name := os.Getenv("PROBE_TEST_SERVER"); name != "" {
		servers[name]()
		return
	}
	os.Exit(m.Run())
}

var servers = map[string]func(){
	"sdk": func() { _ = sevenTools().Run(context.Background(), &mcp.StdioTransport{}) },
	"noisy": func() {
		fmt.Print("warming up\r\n[12:00] ok\r\n{\"level\":\"info\"}\r\n")
		serveLines(map[string]string{
			"initialize": legacyHello,
			"tools/list": `{"tools":[{"name":"big","description":"` + strings.Repeat("x", 6<<20) + `"}]}`,
		})
	},
	"deaf to initialize": func() {
		serveLines(map[string]string{"server/discover": `{"capabilities":{"tools":{}}}`, "tools/list": `{"tools":[{"name":"a"}]}`})
	},
	"silent": func() {
		fmt.Fprintln(os.Stderr, "waiting for \x1b[2Jthe database")
		_, _ = io.ReadAll(os.Stdin)
	},
	"crash": func() {
		fmt.Fprintf(os.Stderr, "Error: bad key %s\n    at main (index.js:1:1)\n", os.Getenv("API_KEY"))
		os.Exit(7)
	},
	"chatty": func() { _, _ = os.Stderr.Write(make([]byte, maxStderr+1)); _, _ = io.ReadAll(os.Stdin) },
	"stubborn": func() {
		conn, _ := net.Dial("tcp", os.Getenv("PROBE_TEST_WATCH"))
		defer conn.Close()
		serveLines(map[string]string{"initialize": legacyHello, "tools/list": `{"tools":[]}`})
		_, _ = io.ReadAll(conn) // until the test hangs up
	},
}

const legacyHello = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`

// serveLines answers the methods that it has results for, with CR LF, and ignores the rest.
func serveLines(results map[string]string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if m, err := jsonrpc.Parse(lines.Bytes()); err == nil && results[m.Method] != "" {
			fmt.Printf("%s\r\n", jsonrpc.Result(m.ID, []byte(results[m.Method])))
		}
	}
}

// sevenTools is a real server that lists three tools a page, and has a prompt.
func sevenTools() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "seven", Version: "7.0.0"}, &mcp.ServerOptions{PageSize: 3})
	for _, name := range strings.Fields("a b c d e f g") {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, nil)
	}
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, nil)
	return server
}

func names(r Result) string {
	if r.Snapshot == nil {
		return "no snapshot"
	}
	var all []string
	for _, tool := range r.Snapshot.Tools {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}

func command(t *testing.T, server string, o Options) (Result, error) {
	t.Parallel()
	o.Env = append(o.Env, "PROBE_TEST_SERVER="+server)
	return Command(t.Context(), []string{os.Args[0]}, o)
}

func TestCommandListsEveryPage(t *testing.T) {
	r, err := command(t, "sdk", Options{})
	if err != nil || names(r) != "a b c d e f g" || !r.Snapshot.Complete || r.Snapshot.Method != catalog.Live {
		t.Fatalf("got %s, %+v, %v", names(r), r.Snapshot, err)
	}
	if r.Name != "seven" || r.Version != "7.0.0" || r.Prompts != (Offer{Supported, 1}) || r.Resources != (Offer{Unsupported, 0}) {
		t.Errorf("got %+v", r)
	}
}

func TestNoiseCRLFAndAHugeLine(t *testing.T) {
	r, err := command(t, "noisy", Options{})
	if err != nil || names(r) != "big" || len(r.Snapshot.Tools[0].Description) != 6<<20 || r.Protocol != "2025-06-18" {
		t.Fatalf("got %s in %q, %v", names(r), r.Protocol, err)
	}
}

func TestModernServerThatIgnoresInitialize(t *testing.T) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "PROBE_TEST_SERVER=deaf to initialize")
	client, err := transport.Connect(transport.Child{Command: func() (*exec.Cmd, error) { return cmd, nil }}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if s, err := open(t.Context(), client, withApps, time.Millisecond); err != nil || !s.modern {
		t.Fatalf("got %+v, %v", s, err)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for server, c := range map[string]struct {
		options Options
		want    string
	}{
		"silent": {Options{Timeout: 3 * time.Second}, "initialize: the server did not answer within 3s; its standard error ends: waiting for <U+001B>[2Jthe database"},
		"crash":  {Options{Env: []string{"API_KEY=hunter22"}}, "the server exited (exit status 7); its standard error ends: Error: bad key $API_KEY"},
		"chatty": {Options{}, "more than 16 MiB to standard error"},
	} {
		t.Run(server, func(t *testing.T) {
			if r, err := command(t, server, c.options); err == nil || !strings.Contains(err.Error(), c.want) || r.Snapshot != nil {
				t.Errorf("got %s, %v; want %q", names(r), err, c.want)
			}
		})
	}
	if _, err := Command(t.Context(), []string{"no-such-server"}, Options{}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing program: got %v", err)
	}
}

func TestWrapperAndServerAreBothEnded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	t.Parallel()
	watch, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Close()
	env := []string{"PROBE_TEST_SERVER=stubborn", "PROBE_TEST_WATCH=" + watch.Addr().String()}
	if _, err := Command(t.Context(), []string{"sh", "-c", `"$0"; exit`, os.Args[0]}, Options{Env: env}); err != nil {
		t.Fatal(err)
	}
	conn, err := watch.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the server still holds its connection: %v", err)
	}
}

func TestPackageNeverRunsWithoutASandbox(t *testing.T) {
	if _, err := Package(t.Context(), PackageSpec{}, nil, Options{}); !errors.Is(err, sandbox.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestPlaceholders(t *testing.T) {
	got := placeholders(withVariables(nil, []string{"API_KEY", "BASE_URL", "API_KEY", "LD_PRELOAD", "NODE_OPTIONS", "PATH", "A=b", "--x", ""}))
	if want := []string{"API_KEY=placeholder", "BASE_URL=https://placeholder.invalid"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
