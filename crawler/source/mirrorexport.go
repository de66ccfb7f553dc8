package source

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/mirror"
)

// A chunk of an export is stored in one transaction.
const (
	chunkRecords = 500
	chunkBytes   = 4 << 20
)

// plainExport is the name of the mirror for an export that has no header to give one.
const plainExport = "an export file"

var (
	errCutShort  = errors.New("the export is cut short, so nothing was removed")
	errNotExport = errors.New("it is not an export of Toolward")

	exportStart = regexp.MustCompile(`^\x{feff}?\s*\{\s*"(toolward_export"|slug"\s*:\s*"[^"]*"\s*,\s*"id"\s*:\s*"\w+:.*"identity"\s*:\s*\{\s*"verified")`)
	siteName    = regexp.MustCompile(`^[\w.:\[\]-]{1,260}$`)
)

// exportSniff is enough of a file to reach the identity in its first record.
const exportSniff = 256 << 10

// asExport returns the text of a file that is an export, which may be compressed. Otherwise it returns nil, and has read nothing.
func asExport(content *bufio.Reader) io.Reader {
	head, _ := content.Peek(exportSniff) // an error comes again
	if exportStart.Match(head) {
		return content
	}
	if unzipped, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		if head, _ = io.ReadAll(io.LimitReader(unzipped, exportSniff)); exportStart.Match(head) && unzipped.Reset(content) == nil {
			return unzipped
		}
	}
	return nil
}

// mirrorPath reads the file of a target that was written as mirror=PATH.
func (r *Reader) mirrorPath(ctx context.Context, t Target, emit func(Result) error) error {
	f, err := os.Open(t.Path)
	if err != nil {
		return emit(failure(err))
	}
	defer f.Close()
	text := asExport(bufio.NewReaderSize(f, exportSniff))
	if text == nil {
		return emit(failure(fmt.Errorf("%s: %w", t.Path, errNotExport)))
	}
	return r.mirrorFile(ctx, t, text, emit)
}

// mirrorFile loads an export as if it had come from the site that its header names, whose feed can then be followed.
func (r *Reader) mirrorFile(ctx context.Context, t Target, text io.Reader, emit func(Result) error) error {
	m := &mirrorReader{Reader: r, target: t, name: plainExport, emit: emit}
	content := bufio.NewReader(text)
	if head, _ := content.Peek(3); string(head) == "\ufeff" {
		_, _ = content.Discard(3) // they have been read
	}
	head, _ := content.Peek(40)
	lines := exportLines(content)
	if !bytes.Contains(head, []byte(`"toolward_export"`)) {
		return m.end(ctx, m.load(lines, false))
	}
	header, err := readHeader(lines)
	if err != nil {
		return m.end(ctx, err)
	}
	m.name = strings.ToLower(header.Site)
	if m.recallState(ctx); header.Time.Before(m.state.Time) && !r.config.Full {
		return m.end(ctx, fmt.Errorf("it is older than what this catalog has taken from %s, which is of %s; --full loads it all the same", m.name, m.state.Time.Format(time.RFC3339)))
	}
	m.begin(header)
	return m.end(ctx, m.load(lines, true))
}

// exportLines yields whole lines. A failed read ends them without the part of a line that came before it.
func exportLines(r io.Reader) *bufio.Scanner {
	failing := &watchedReader{Reader: r}
	lines := bufio.NewScanner(failing)
	lines.Buffer(make([]byte, 1<<20), fetch.MaxDownload)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		return bufio.ScanLines(data, atEOF && !failing.failed)
	})
	return lines
}

type watchedReader struct {
	io.Reader
	failed bool
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func readHeader(lines *bufio.Scanner) (h mirror.Header, err error) {
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &h) != nil || h.Format == 0 {
		return h, cmp.Or(lines.Err(), errNotExport)
	}
	if err := mirror.CheckFormat(h.Format); err != nil {
		return h, err
	}
	if !siteName.MatchString(h.Site) || h.Cursor == "" {
		return h, errors.New("its header has no usable site or cursor")
	}
	return h, nil
}

// A mirrorChunk is a batch, and why records are missing from it.
type mirrorChunk struct {
	mirror.Batch
	faults []error
	size   int
	last   string // the slug of its last record
}

func (chunk *mirrorChunk) add(line []byte, from string) {
	c, err := mirror.Parse(line, from)
	switch chunk.size += len(line); {
	case err != nil:
		chunk.faults = append(chunk.faults, err)
		return
	case c.TooFar():
		chunk.Removed = append(chunk.Removed, c.Slug)
	default:
		c.Facts = tidy(catalog.Listing{ID: c.ID, Facts: c.Facts}).Facts
		for i, a := range c.Advisories {
			c.Advisories[i].URL = webURL(a.URL)
		}
		chunk.Copies = append(chunk.Copies, c)
	}
	chunk.last = c.Slug
}

// load stores the records of an export, parsing each chunk while the one before is stored.
// Only an export that is framed by a header and an end can show that a record is gone.
func (m *mirrorReader) load(lines *bufio.Scanner, framed bool) error {
	chunks, stop := make(chan mirrorChunk), make(chan struct{})
	defer close(stop)
	var ended error
	go func() {
		defer close(chunks)
		ended = readChunks(lines, m.name, framed, func(c mirrorChunk) bool {
			select {
			case chunks <- c:
				return true
			case <-stop:
				return false
			}
		})
	}()
	for chunk := range chunks {
		// A slug that sorts first stands for an export that has begun and given nothing usable.
		m.state.After = cmp.Or(chunk.last, m.state.After, "-")
		if err := m.store(chunk.Batch, chunk.faults); err != nil {
			return err
		}
	}
	if ended != nil || !framed {
		return ended
	}
	m.state.After = ""
	return m.store(mirror.Batch{Sweep: true}, nil)
}

func readChunks(lines *bufio.Scanner, from string, framed bool, yield func(mirrorChunk) bool) (err error) {
	var chunk mirrorChunk
	var end mirror.End
	records := 0
	for end.Records == nil && lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || len(line) < 100 && json.Unmarshal(line, &end) == nil && end.Records != nil {
			continue
		}
		records++
		if chunk.add(line, from); len(chunk.Copies)+len(chunk.faults) >= chunkRecords || chunk.size >= chunkBytes {
			if !yield(chunk) {
				return nil
			}
			chunk = mirrorChunk{}
		}
	}
	if chunk.size > 0 && !yield(chunk) {
		return nil
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("a record is larger than the limit of %d MiB", fetch.MaxDownload>>20)
	case end.Records != nil && *end.Records != records:
		return fmt.Errorf("it has %d records and says that it has %d, so nothing was removed", records, *end.Records)
	case end.Records != nil:
		return nil
	case framed && lines.Err() == nil:
		return errCutShort
	}
	return lines.Err()
}
