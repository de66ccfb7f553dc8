package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A TooLargeError reports a message past the size limit.
type TooLargeError struct {
	Limit int
	Outline
}

func (e *TooLargeError) Error() string {
	if e.Limit%(1<<20) == 0 {
		return fmt.Sprintf("the message is larger than the size limit of %d MiB (%d bytes)", e.Limit>>20, e.Limit)
	}
	return fmt.Sprintf("the message is larger than the size limit of %d bytes", e.Limit)
}

// A LineReader reads lines that end in LF or CR LF.
type LineReader struct {
	in    *bufio.Reader
	limit int
}

// NewLineReader returns a reader of lines of at most limit bytes.
func NewLineReader(r io.Reader, limit int) *LineReader {
	return &LineReader{bufio.NewReaderSize(r, 64<<10), limit}
}

// Read returns the next line, without its ending, for the caller to keep. It skips a line
// past the limit, returning a *TooLargeError, and can then be called again.
func (r *LineReader) Read() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			parts, size = append(parts, bytes.Clone(part)), size+len(part)
			if size > r.limit+len("\r") {
				return nil, r.skip(parts)
			}
			continue
		}
		if err != nil && (size+len(part) == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		line := bytes.Join(append(parts, part), nil)
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if len(line) > r.limit {
			return nil, &TooLargeError{r.limit, Salvage(line)}
		}
		return line, nil
	}
}

func (r *LineReader) skip(parts [][]byte) error {
	var o outliner
	for _, part := range parts {
		o.write(part)
	}
	for {
		part, err := r.in.ReadSlice('\n')
		o.write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return &TooLargeError{r.limit, o.Outline}
		}
	}
}

// Ready reports whether Read has a whole line to return without waiting.
func (r *LineReader) Ready() bool {
	buffered, _ := r.in.Peek(r.in.Buffered()) // cannot fail for what is buffered
	return bytes.IndexByte(buffered, '\n') >= 0
}

// ReadBody reads all of an HTTP body whose length is size, or -1 if that is unknown.
// Past the limit it returns a *TooLargeError, having read no more than as much again.
func ReadBody(r io.Reader, size int64, limit int) ([]byte, error) {
	if 0 <= size && size <= int64(min(limit, 1<<20)) {
		data := make([]byte, size)
		_, err := io.ReadFull(r, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil || len(data) <= limit {
		return data, err
	}
	var o outliner
	o.write(data)
	rest := io.LimitReader(r, int64(limit))
	for err == nil {
		var n int
		n, err = rest.Read(data)
		o.write(data[:n])
	}
	return nil, &TooLargeError{limit, o.Outline}
}
