// Package textfile reads text as people save it. Every file that Toolward reads comes through here.
package textfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// MaxDepth is the deepest nesting of JSON that [Standardize] reads.
const MaxDepth = 500

// An Encoding is how a file stores its text.
type Encoding struct {
	BOM   []byte            // the mark that the file starts with, if any
	Codec encoding.Encoding // of the rest; nil for UTF-8
}

// Detect tells the encoding from a file's first four bytes. Without a mark,
// UTF-16 is known by the zero beside the first character, which is ASCII in all our formats.
func Detect(head []byte) Encoding {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, e := range []Encoding{
		{[]byte{0xEF, 0xBB, 0xBF}, nil},
		{[]byte{0xFF, 0xFE, 0, 0}, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{[]byte{0, 0, 0xFE, 0xFF}, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{[]byte{0xFF, 0xFE}, little},
		{[]byte{0xFE, 0xFF}, big},
	} {
		if bytes.HasPrefix(head, e.BOM) {
			return e
		}
	}
	switch {
	case len(head) >= 2 && head[0] != 0 && head[1] == 0:
		return Encoding{Codec: little}
	case len(head) >= 2 && head[0] == 0 && head[1] != 0:
		return Encoding{Codec: big}
	}
	return Encoding{}
}

// NewReader returns r's text as UTF-8, without a byte-order mark.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(4) // a short file is fine, and a read error comes up again
	e := Detect(head)
	_, _ = buffered.Discard(len(e.BOM)) // those bytes are buffered
	if e.Codec == nil {
		return buffered
	}
	return transform.NewReader(buffered, e.Codec.NewDecoder())
}

// Decode returns data as UTF-8, without a byte-order mark. Text in another encoding is an [*Error].
func Decode(data []byte) ([]byte, error) {
	text, err := io.ReadAll(NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("decode text: %w", err)
	}
	return text, checkUTF8(text)
}

// checkUTF8 returns an [*Error] at the first byte that is not UTF-8.
func checkUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return ErrorAt(text, i, fmt.Sprintf("byte 0x%02X is not UTF-8; save the file as UTF-8", text[i]))
		}
		i += size
	}
}

// ReadAll reads and decodes r, refusing more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	return Decode(data)
}

// Standardize returns a copy of one JSON value with its comments and trailing
// commas blanked out, so that every offset stays as it was. A syntax error is an [*Error].
func Standardize(text []byte) ([]byte, error) {
	if at := tooDeep(text); at >= 0 {
		return nil, ErrorAt(text, at, fmt.Sprintf("nested deeper than the limit of %d", MaxDepth))
	}
	// The line feed ends a comment on the last line.
	clean, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, syntaxError(text, err)
	}
	return clean[:len(text)], nil
}

// tooDeep returns the offset of the first bracket past MaxDepth, or -1.
func tooDeep(text []byte) int {
	depth := 0
	for at, c := range rawjson.Structure(text) {
		switch c {
		case '{', '[':
			if depth++; depth > MaxDepth {
				return at
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}
