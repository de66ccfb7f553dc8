package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
)

// answer returns the reply line for one message, or nil if none is due. A call's result is its arguments, and then a page, if there are pages.
func answer(raw []byte, pages *pages) []byte {
	var m message
	reply := func(kind, body string) []byte {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"%s":%s}`+"\n", cmp.Or(string(m.ID), "null"), kind, body)
	}
	switch err := json.Unmarshal(raw, &m); {
	case err != nil && !json.Valid(raw):
		return reply("error", `{"code":-32700,"message":"parse error"}`)
	case err != nil:
		return reply("error", `{"code":-32600,"message":"invalid request"}`)
	case m.ID == nil || m.Method == "": // a notification or a response
		return nil
	}
	switch m.Method {
	case "initialize":
		return reply("result", `{"protocolVersion":"`+protocol+`","capabilities":{"tools":{}},"serverInfo":{"name":"mcpload","version":"1"}}`)
	case "ping":
		return reply("result", `{}`)
	case "tools/list":
		list, _ := json.Marshal(tools) // their schemas are valid
		return reply("result", `{"tools":`+string(list)+`}`)
	case "tools/call":
		text, _ := json.Marshal(string(m.Params.Arguments)) // a string always marshals
		if pages != nil {
			return reply("result", `{"content":[{"type":"text","text":`+string(text)+`},{"type":"text","text":"`+pages.next()+`"}]}`)
		}
		return reply("result", `{"content":[{"type":"text","text":`+string(text)+`}]}`)
	}
	return reply("error", `{"code":-32601,"message":"method not found"}`)
}

func echoStdio(args []string) error {
	fs := flag.NewFlagSet("echo-stdio", flag.ExitOnError)
	size := fs.Int("page", 0, "bytes of text to add to each result")
	_ = fs.Parse(args) // exits on error
	pages := newPages(*size)
	in := lines(os.Stdin)
	for in.Scan() {
		if out := answer(in.Bytes(), pages); out != nil {
			if _, err := os.Stdout.Write(out); err != nil {
				return err
			}
		}
	}
	return in.Err()
}

func echoHTTP(args []string) error {
	fs := flag.NewFlagSet("echo-http", flag.ExitOnError)
	addr := fs.String("addr", "127.0.0.1:8080", "listen address")
	_ = fs.Parse(args) // exits on error
	return http.ListenAndServe(*addr, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else if r.Header.Get("Origin") != "" { // browsers have no business here
			w.WriteHeader(http.StatusForbidden)
		} else if body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxLine)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if out := answer(body, nil); out == nil {
			w.WriteHeader(http.StatusAccepted)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(out) // the client counts what is lost
		}
	}))
}
