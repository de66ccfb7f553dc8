package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"
)

// An Event is one server-sent event.
type Event struct {
	Name string
	Data []byte
}

// IsMessage reports whether the event carries a JSON-RPC message.
func (e *Event) IsMessage() bool { return len(e.Data) > 0 && (e.Name == "" || e.Name == "message") }

// An EventReader reads a stream of server-sent events.
type EventReader struct {
	// LastID and Retry are the latest id and reconnection delay, for resuming the stream.
	LastID string
	Retry  time.Duration

	lines LineReader
	limit int
}

// NewEventReader returns a reader of events with at most limit bytes of data.
func NewEventReader(r io.Reader, limit int) *EventReader {
	return &EventReader{lines: LineReader{bufio.NewReader(r), limit + len("data: ")}, limit: limit}
}

// Read returns the next event, which has no data if it only sets LastID or Retry. It skips
// one past the limit, returning a *TooLargeError, and can then be called again.
func (r *EventReader) Read() (Event, error) {
	var event Event
	var tooLarge *TooLargeError
	for id, retry := r.LastID, r.Retry; ; {
		line, err := r.lines.Read()
		if long, ok := errors.AsType[*TooLargeError](err); ok {
			tooLarge = &TooLargeError{r.limit, long.Outline}
			continue
		} else if err != nil {
			return Event{}, err
		}
		if len(line) == 0 {
			moved := id != r.LastID || retry != r.Retry
			r.LastID, event.Data = id, bytes.TrimSpace(event.Data)
			if tooLarge != nil {
				return Event{}, tooLarge
			} else if len(event.Data) > 0 || moved {
				return event, nil
			}
			event = Event{}
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			event.Name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if tooLarge == nil {
				tooLarge = event.add(value, r.limit)
			}
		}
	}
}

func (e *Event) add(line []byte, limit int) *TooLargeError {
	if e.Data == nil {
		e.Data = line
	} else {
		e.Data = append(append(e.Data, '\n'), line...)
	}
	if len(e.Data) > limit {
		return &TooLargeError{limit, Salvage(e.Data)}
	}
	return nil
}

// AppendEvent appends the event that carries a one-line message. The id may be empty,
// and so may the message, for an event that only gives an id to resume from.
func AppendEvent(stream []byte, id string, message []byte) []byte {
	if len(message) > 0 {
		stream = append(stream, "event: message\n"...)
	}
	if id != "" {
		stream = append(append(append(stream, "id: "...), id...), '\n')
	}
	return append(append(append(stream, "data: "...), message...), "\n\n"...)
}
