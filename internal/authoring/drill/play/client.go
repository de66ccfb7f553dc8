package play

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A service speaks stdio until its input ends. It is a gateway, or a mock with none.
type service func(ctx context.Context, in io.Reader, out io.Writer) error

// A client speaks to one service, a request at a time, as a client that can show questions does.
type client struct {
	out    io.WriteCloser
	inbox  chan []byte // closed once the service has ended
	lastID int64
	// approves puts a question to the person.
	approves func(question string) bool
}

func connect(ctx context.Context, serve service, approves func(string) bool) (*client, error) {
	input, toService := io.Pipe()
	fromService, output := io.Pipe()
	c := &client{out: toService, inbox: make(chan []byte, 64), approves: approves}
	go func() {
		err := serve(ctx, input, output)
		input.CloseWithError(err)
		output.CloseWithError(err)
	}()
	go func() {
		defer close(c.inbox)
		lines := jsonrpc.NewLineReader(fromService, 2*jsonrpc.DefaultMaxSize)
		for line, err := lines.Read(); err == nil; line, err = lines.Read() {
			c.inbox <- bytes.Clone(line)
		}
		fromService.Close()
	}()
	_, err := c.request("initialize", fmt.Appendf(nil,
		`{"protocolVersion":%q,"capabilities":{"elicitation":{}},"clientInfo":{"name":"toolward-drill","version":"1"}}`, transport.LatestLegacy))
	if err == nil {
		err = c.send(jsonrpc.Request("", "notifications/initialized", []byte("{}")))
	}
	if err == nil {
		_, err = c.request("tools/list", []byte("{}"))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *client) send(message []byte) error {
	_, err := c.out.Write(append(message, '\n'))
	return err
}

func (c *client) request(method string, params []byte) (*jsonrpc.Message, error) {
	c.lastID++
	id := jsonrpc.IntID(c.lastID)
	if err := c.send(jsonrpc.Request(id, method, params)); err != nil {
		return nil, err
	}
	for line := range c.inbox {
		m, err := jsonrpc.ParseLenient(line)
		switch {
		case err != nil:
			return nil, err
		case m.IsResponse() && m.ID.Answers(id):
			return m, nil
		case m.Method == "elicitation/create":
			answer := `{"action":"decline"}`
			if question, _ := rawjson.String(rawjson.Get(m.Params, "message")); c.approves(question) {
				answer = `{"action":"accept","content":{"approve":true}}`
			}
			if err := c.send(jsonrpc.Result(m.ID, []byte(answer))); err != nil {
				return nil, err
			}
		}
	}
	return nil, errors.New("the gateway ended before it answered " + method)
}

// call returns the text that the agent is shown, and whether that is an error.
func (c *client) call(tool string, arguments []byte) (shown string, failed bool, err error) {
	m, err := c.request("tools/call", fmt.Appendf(nil, `{"name":%s,"arguments":%s}`, rawjson.Quote(tool), arguments))
	if err != nil {
		return "", false, err
	} else if m.Error != nil {
		shown, _ = rawjson.String(rawjson.Get(m.Error, "message"))
		return shown, true, nil
	}
	var parts []string
	for part := range rawjson.Elements(rawjson.Get(m.Result, "content")) {
		text, _ := rawjson.String(rawjson.Get(part, "text"))
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n"), string(rawjson.Get(m.Result, "isError")) == "true", nil
}

// close returns once the service has ended.
func (c *client) close() {
	c.out.Close()
	for range c.inbox { // nothing that is still said matters
	}
}
