// Command mcpload is a benchmark driver for MCP gateways: a minimal echo
// server and a closed-loop load client, each over stdio or Streamable HTTP.
//
//	mcpload echo-stdio [-page BYTES]
//	mcpload echo-http -addr 127.0.0.1:8080
//	mcpload policy | guard-policy
//	mcpload relay CMD...
//	mcpload proxy ADDR URL
//	mcpload stdio -n N [-c INFLIGHT] -- CMD...
//	mcpload http -url URL -n N -c C [-header 'K: V']... [-prefixes A,B]
//
// The clients call six tools with arguments of many shapes and sizes, which
// -seed decides, and "policy" prints a policy that allows and counts them.
// "guard-policy" also reads each call's effects and follows its data.
//
// The clients print one JSON line. Latency and calls_per_s cover verified
// echoes only. A call is "denied" if its result has isError set or its HTTP
// status is 403 or 429; anything else that is not the echo is an error, and
// makes the exit status 1. Warm-up calls use up a gateway's quota too.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	protocol = "2025-06-18"
	maxLine  = 32 << 20
)

var errDenied = errors.New("denied")

// message holds the parts of a JSON-RPC message that either side reads.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments json.RawMessage
	}
	Result *struct {
		ProtocolVersion string
		Content         []struct{ Text string }
		IsError         bool
	}
	Error json.RawMessage
}

func main() {
	err := errors.New("usage: mcpload echo-stdio | echo-http | policy | guard-policy | relay | proxy | stdio | http [flags]")
	if len(os.Args) > 1 {
		switch mode := os.Args[1]; mode {
		case "echo-stdio":
			err = echoStdio(os.Args[2:])
		case "echo-http":
			err = echoHTTP(os.Args[2:])
		case "policy":
			_, err = fmt.Println(trafficPolicy)
		case "guard-policy":
			_, err = fmt.Println(guardPolicy)
		case "relay":
			err = relay(os.Args[2:])
		case "proxy":
			err = proxy(os.Args[2:])
		case "stdio", "http":
			err = load(mode, os.Args[2:])
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mcpload:", err)
		os.Exit(1)
	}
}

func lines(r io.Reader) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(nil, maxLine)
	return s
}
