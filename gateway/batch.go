package gateway

import (
	"net/http"
	"sync"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	maxBatch          = 100
	lastBatchRevision = "2025-03-26"
)

// split returns the arrivals in what a client sent. The elements of a batch are each judged by themselves.
func (s *session) split(data []byte, reply replier) []arrival {
	elements, isBatch := jsonrpc.SplitBatch(data)
	if !isBatch {
		return []arrival{parseArrival(data, reply)}
	}
	var err error
	if version := s.agreed().version; version == "" || version > lastBatchRevision {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: batches need a session of revision %s or older", lastBatchRevision)
	} else if len(elements) == 0 || len(elements) > maxBatch {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: a batch must hold from 1 to the limit of %d messages", maxBatch)
	}
	if err != nil {
		return []arrival{{err: err, reply: reply}}
	}
	gathered := &batch{replier: reply, left: len(elements)}
	arrivals := make([]arrival, len(elements))
	for i, element := range elements {
		arrivals[i] = parseArrival(element, gathered)
	}
	return arrivals
}

// A batch gathers the responses to its elements into one array.
type batch struct {
	replier
	mu        sync.Mutex
	left      int
	responses [][]byte
}

func (b *batch) finish(response []byte, _ int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if response != nil {
		b.responses = append(b.responses, response)
	}
	if b.left--; b.left > 0 {
		return
	} else if b.responses == nil {
		b.replier.finish(nil, http.StatusAccepted)
	} else {
		b.replier.finish(rawjson.Array(b.responses), http.StatusOK)
	}
}
