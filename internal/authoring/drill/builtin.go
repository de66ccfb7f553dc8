package drill

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
)

// The sessions are model-written, as are the tools' descriptions. The names and types are those of popular servers.
var (
	//go:embed sessions.jsonl
	sessionsText []byte
	//go:embed tools.json
	toolsText []byte
)

const maxToolsSize = 64 << 20

// Sessions returns the sessions that come with Toolward. They are shared, and must not be changed.
var Sessions = sync.OnceValue(func() []Session { return must(Read(bytes.NewReader(sessionsText))) })

// Tools returns the tools that those sessions call, by server. They are shared, and must not be changed.
var Tools = sync.OnceValue(func() map[string][]catalog.Tool { return must(ReadTools(bytes.NewReader(toolsText))) })

// Find returns the session with an id.
func Find(sessions []Session, id string) (Session, error) {
	var ids []string
	for _, s := range sessions {
		if ids = append(ids, s.ID); s.ID == id {
			return s, nil
		}
	}
	return Session{}, fmt.Errorf("there is no session %q; %s", id, plain.Clip(plain.Suggest(id, ids), 200))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ReadTools reads a JSON object that holds each server's tools under its name.
func ReadTools(r io.Reader) (map[string][]catalog.Tool, error) {
	text, err := textfile.ReadAll(r, maxToolsSize)
	if err == nil {
		text, err = textfile.Standardize(text)
	}
	if err != nil {
		return nil, err
	} else if !rawjson.IsObject(text) {
		return nil, fmt.Errorf("it must have the form %s", `{"SERVER": [TOOL, ...]}`)
	}
	servers := map[string][]catalog.Tool{}
	for name, list := range rawjson.Members(text) {
		if _, repeated := servers[name]; repeated {
			return nil, fmt.Errorf("the server %q is there twice", name)
		} else if servers[name], err = tooldef.Read(bytes.NewReader(list), fmt.Sprintf("the server %q", name)); err != nil {
			return nil, err
		}
	}
	return servers, nil
}
