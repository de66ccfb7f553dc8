package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A sender sends one message and waits for the reply to id. An empty id marks
// a notification. It is safe for concurrent use once the handshake is over.
type sender func(id string, body []byte) (*message, error)

// dialStdio starts argv and returns a sender and a function that stops it.
func dialStdio(ctx context.Context, argv []string) (sender, func(), error) {
	if len(argv) == 0 {
		return nil, nil, errors.New("no command after --")
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	var pending sync.Map // id -> chan *message
	ctx, closed := context.WithCancelCause(ctx)
	go func() {
		s := lines(out)
		for s.Scan() {
			if m := new(message); json.Unmarshal(s.Bytes(), m) == nil && m.Method == "" {
				if ch, ok := pending.LoadAndDelete(string(m.ID)); ok {
					ch.(chan *message) <- m
				}
			}
		}
		closed(cmp.Or(s.Err(), errors.New("server closed its output")))
	}()
	send := func(id string, body []byte) (*message, error) {
		ch := make(chan *message, 1)
		if id != "" {
			pending.Store(id, ch)
		}
		// os.File serialises whole writes, so lines do not interleave.
		if _, err := in.Write(append(body, '\n')); err != nil || id == "" {
			return nil, err
		}
		select {
		case m := <-ch:
			return m, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return send, func() {
		in.Close()
		defer time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the calls are what is measured
	}, nil
}

// dialHTTP returns a sender that keeps one session over up to conns connections.
func dialHTTP(ctx context.Context, url string, header http.Header, conns int) sender {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: conns, DisableCompression: true}}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	return func(id string, body []byte) (*message, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = header.Clone()
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(io.LimitReader(resp.Body, maxLine))
		switch code := resp.StatusCode; {
		case code == http.StatusForbidden || code == http.StatusTooManyRequests:
			return nil, errDenied
		case code/100 != 2:
			return nil, fmt.Errorf("HTTP %d: %.200s", code, data)
		case err != nil || id == "":
			return nil, err
		}
		for _, raw := range payloads(resp.Header.Get("Content-Type"), data) {
			m := new(message)
			if json.Unmarshal(raw, m) != nil || m.Method != "" || string(m.ID) != id {
				continue
			}
			if id == "0" && m.Result != nil { // initialize: nothing else is in flight
				header.Set("Mcp-Protocol-Version", m.Result.ProtocolVersion)
				if s := resp.Header.Get("Mcp-Session-Id"); s != "" {
					header.Set("Mcp-Session-Id", s)
				}
			}
			return m, nil
		}
		return nil, fmt.Errorf("no reply to id %s in %.200q", id, data)
	}
}

// payloads splits a response body, JSON or server-sent events, into messages.
func payloads(contentType string, body []byte) (out [][]byte) {
	if !strings.HasPrefix(contentType, "text/event-stream") {
		return [][]byte{body}
	}
	var event []byte
	for s := lines(bytes.NewReader(body)); s.Scan(); {
		if data, ok := bytes.CutPrefix(s.Bytes(), []byte("data:")); ok {
			event = append(append(event, data...), '\n')
		} else if len(s.Bytes()) == 0 {
			out, event = append(out, event), nil
		}
	}
	return out
}
