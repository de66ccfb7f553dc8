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
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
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
	errNotExport = errors.New("it is not an export of Toolward, which starts with its header or a record and has one on each line")
	errInExport  = errors.New("this is part of an export of Toolward; name that file itself, with one record on each line and nothing before the first")

	siteName = regexp.MustCompile(`^[\w.:\[\]-]{1,260}$`)
)

// exportSniff is enough of a file to reach the identity in its first record.
const exportSniff = 256 << 10

// An exportPart is what a JSON object is in an export.
type exportPart int

const (
	noExport exportPart = iota
	exportHeader
	exportRecord
)

// partOfExport tells an object by its members, in any order. Its end may be missing.
func partOfExport(object []byte) exportPart {
	if !rawjson.IsObject(object) {
		return noExport
	}
	var key string
	var slug, identity bool
	for start, end := range rawjson.Children(object) {
		if key == "" {
			key = string(object[start:end])
			continue
		}
		slug = slug || key == `"slug"`
		identity = identity || key == `"identity"` && members(object[start:end])["verified"] != nil
		if key == `"toolward_export"` {
			return exportHeader
		} else if slug && identity {
			return exportRecord
		}
		key = ""
	}
	return noExport
}

// exportStart says what is on the first line of a text that has anything on it.
func exportStart(head []byte) exportPart {
	line, _, _ := bytes.Cut(bytes.TrimSpace(textfile.ToUTF8(head)), []byte("\n"))
	return partOfExport(line)
}

// asExport returns the text of a file that is an export, which may be compressed, and how it starts.
// Of any other file it has read nothing.
func asExport(content *bufio.Reader) (io.Reader, exportPart) {
	head, _ := content.Peek(exportSniff) // an error comes again
	unzipped, err := gzip.NewReader(bytes.NewReader(head))
	if err != nil {
		return content, exportStart(head)
	}
	head, _ = io.ReadAll(io.LimitReader(unzipped, exportSniff))
	if start := exportStart(head); start != noExport && unzipped.Reset(content) == nil {
		return unzipped, start
	}
	return nil, noExport
}

// mirrorPath reads the file of a target that was written as mirror=PATH.
func (r *Reader) mirrorPath(ctx context.Context, t Target, emit func(Result) error) error {
	f, err := os.Open(t.Path)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%w; the address of a site starts with https:// or http://", err)
	}
	if err != nil {
		return emit(failure(err))
	}
	defer f.Close()
	text, start := asExport(bufio.NewReaderSize(f, exportSniff))
	if start == noExport {
		return emit(failure(fmt.Errorf("%s: %w", t.Path, errNotExport)))
	}
	return r.mirrorFile(ctx, t, text, start, emit)
}

// mirrorFile loads an export as if it had come from the site that its header names, whose feed can then be followed.
func (r *Reader) mirrorFile(ctx context.Context, t Target, text io.Reader, start exportPart, emit func(Result) error) error {
	m := &mirrorReader{Reader: r, target: t, name: plainExport, emit: emit}
	lines := exportLines(textfile.NewReader(text))
	if start == exportRecord {
		return m.end(ctx, m.load(lines, false, m.storeChunk))
	}
	header, err := readHeader(lines)
	if err != nil {
		return m.end(ctx, err)
	}
	m.name = strings.ToLower(header.Site)
	if m.recallState(ctx); header.Time.Before(m.state.Time) && !r.config.Full {
		return m.end(ctx, fmt.Errorf("it is older than what this catalog has taken from %s, which is of %s; --full loads it all the same", m.name, m.state.Time.Format(time.RFC3339)))
	}
	// A file may have lost any of its lines, so the site can carry on only from one that has proved whole.
	m.begin(header)
	m.state.Cursor = ""
	if err := m.load(lines, true, m.storeChunk); err != nil {
		return m.end(ctx, err)
	}
	m.state.Cursor = header.Cursor
	return m.end(ctx, m.sweep())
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
	var line []byte
	for len(line) == 0 && lines.Scan() {
		line = bytes.TrimSpace(lines.Bytes())
	}
	if partOfExport(line) != exportHeader {
		return h, cmp.Or(lines.Err(), errNotExport)
	}
	if err := json.Unmarshal(line, &h); err != nil {
		return h, fmt.Errorf("its header cannot be read: %w", err)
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
func (m *mirrorReader) load(lines *bufio.Scanner, framed bool, store func(mirrorChunk) error) error {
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
		if err := store(chunk); err != nil {
			return err
		}
	}
	return ended
}

func (m *mirrorReader) storeChunk(chunk mirrorChunk) error { return m.store(chunk.Batch, chunk.faults) }

// sweep ends an export that has proved whole, and removes whatever it lacked.
func (m *mirrorReader) sweep() error {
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
		// A damaged line is no record, so the export then falls short of its count, and the server that it held is kept.
		faults := len(chunk.faults)
		if chunk.add(line, from); len(chunk.faults) == faults || json.Valid(line) {
			records++
		}
		if len(chunk.Copies)+len(chunk.faults) >= chunkRecords || chunk.size >= chunkBytes {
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
	case framed && lines.Err() == nil, errors.Is(lines.Err(), io.ErrUnexpectedEOF):
		return errCutShort
	}
	return lines.Err()
}
