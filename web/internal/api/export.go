package api

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/index/mirror"
)

const (
	cursorHeader = "Toolward-Cursor"
	maxExports   = 2               // at a time, for each key
	stallTimeout = 2 * time.Minute // for a reader that has stopped taking bytes
)

var exportFormat = choice[string]{"format", "JSON Lines (the default) has a record on each line. CSV has a row for each tool. " +
	"With mirror, the lines are those that another Toolward loads: a header with the format's version, each record's facts, and an end.", []string{"jsonl", "csv", formatMirror}}

func (s *server) export(c echo.Context) error {
	format, err := exportFormat.read(c)
	if err != nil {
		return err
	}
	format = cmp.Or(format, "jsonl")
	if !s.exports.take(caller(c).ID) {
		c.Response().Header().Set("Retry-After", "10")
		return rateLimited.errorf("A key may run %d exports at a time.", maxExports)
	}
	defer s.exports.release(caller(c).ID)

	ctx, after := c.Request().Context(), c.QueryParam("after")
	cursor, err := s.Catalog.Head(ctx, s.Exclude) // before any record, so that the feed covers whatever changes meanwhile
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(cursorHeader, string(cursor))
	if unchanged(c, fmt.Sprintf("%s-%.4x", cursor, sha256.Sum256([]byte(format+after)))) {
		return c.NoContent(http.StatusNotModified)
	}
	media, extension := mediaLines, "jsonl"
	write := func(w io.Writer) error {
		_, err := writeLines(w, s.Catalog.Export(ctx, after, s.Exclude))
		return err
	}
	switch format {
	case "csv":
		media, extension = mediaCSV+"; charset=utf-8", format
		write = func(w io.Writer) error { return writeCSV(w, s.Catalog.Export(ctx, after, s.Exclude)) }
	case formatMirror:
		first := mirror.Header{Format: mirror.Format, Site: c.Request().Host, Cursor: string(cursor), Time: time.Now().UTC()}
		write = func(w io.Writer) error { return writeCopies(w, first, s.Catalog.ExportCopies(ctx, after, s.Exclude)) }
	}
	header.Set("Content-Type", media)
	header.Set("Content-Disposition", fmt.Sprintf(`attachment; filename="toolward-%s.%s"`, cursor, extension))
	if c.Request().Method == http.MethodHead {
		return c.NoContent(http.StatusOK)
	}
	return s.stream(c, write)
}

// stream sends what write produces. If that fails part way it breaks the
// connection, so that the client cannot take half a catalog for the whole.
func (s *server) stream(c echo.Context, write func(io.Writer) error) error {
	control := http.NewResponseController(c.Response())
	buffer := bufio.NewWriterSize(impatientWriter{c.Response(), control}, 64<<10)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if err != nil && c.Response().Committed {
		c.Error(err) // the router logs it
		panic(http.ErrAbortHandler)
	}
	_ = control.SetWriteDeadline(time.Time{}) // the connection may serve another request
	return err
}

// An impatientWriter gives each write stallTimeout, however long all of them take.
type impatientWriter struct {
	w       io.Writer
	control *http.ResponseController
}

func (w impatientWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallTimeout)) // fails only where there is no connection to hold
	return w.w.Write(p)
}

func writeLines[T any](w io.Writer, records iter.Seq2[T, error]) (written int, err error) {
	enc := newEncoder(w)
	for record, err := range records {
		if err == nil {
			err = enc.Encode(record)
		}
		if err != nil {
			return written, fmt.Errorf("export: %w", err)
		}
		written++
	}
	return written, nil
}

// slots counts the exports that each key is running.
type slots struct {
	mu    sync.Mutex
	taken map[string]int
}

func (s *slots) take(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[key] == maxExports {
		return false
	}
	if s.taken == nil {
		s.taken = map[string]int{}
	}
	s.taken[key]++
	return true
}

func (s *slots) release(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[key]--
}
