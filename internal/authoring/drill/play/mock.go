package play

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A mock is a server in memory that lists its tools, counts calls, and answers each with a prepared text. It does nothing else.
type mock struct {
	name   string
	tools  []catalog.Tool
	result atomic.Pointer[string]
	calls  atomic.Int64
}

// answer returns nil for a message that is no request.
func (m *mock) answer(message []byte) []byte {
	request, err := jsonrpc.Parse(bytes.Clone(message))
	if err != nil || !request.IsRequest() {
		return nil
	}
	result := []byte("{}")
	switch request.Method {
	case "ping":
	case "initialize":
		result = fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":%s,"version":"1.0.0"}}`,
			transport.LatestLegacy, rawjson.Quote(m.name))
	case "tools/list":
		var definitions [][]byte
		for _, tool := range m.tools {
			definitions = append(definitions, tool.Raw)
		}
		result = rawjson.Set(result, "tools", rawjson.Array(definitions))
	case "tools/call":
		m.calls.Add(1)
		result = fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(*m.result.Load()))
	default:
		return jsonrpc.Failure(request.ID, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found"))
	}
	return jsonrpc.Result(request.ID, result)
}

// serve answers a client that has no gateway, until its input ends.
func (m *mock) serve(_ context.Context, in io.Reader, out io.Writer) error {
	for lines := jsonrpc.NewLineReader(in, jsonrpc.DefaultMaxSize); ; {
		line, err := lines.Read()
		if answer := m.answer(line); err == nil && answer != nil {
			_, err = out.Write(append(answer, '\n'))
		}
		if err != nil {
			return err
		}
	}
}

// Dial, Local and Sessionless make a mock a gateway's upstream, which is taken for a process on this machine.
func (m *mock) Dial(h transport.Handler) (transport.Conn, error) { return mockConn{m, h}, nil }
func (*mock) Local() bool                                        { return true }
func (*mock) Sessionless() bool                                  { return false }

type mockConn struct {
	*mock
	handler transport.Handler
}

func (c mockConn) Send(_ context.Context, out *transport.Outgoing) error {
	answer := c.answer(out.Data)
	if answer == nil {
		return nil
	}
	message, err := jsonrpc.ParseLenient(answer)
	if err != nil {
		return err
	}
	c.handler.Message(transport.Incoming{Message: message})
	c.handler.Idle() // the gateway holds a local server's output until this
	return nil
}

func (mockConn) Close() error { return nil }
