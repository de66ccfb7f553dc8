// Package textfile reads text as people save it. Every file that Toolward reads comes through here.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// MaxDepth is the deepest nesting of JSON that [Standardize] reads.
const MaxDepth = 500

// NewReader returns r's text as UTF-8, without a byte-order mark. Text is UTF-16 if its mark says so,
// and otherwise passes as it is, with any bytes that are not UTF-8.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ToUTF8 is [NewReader] for bytes. It is for other people's files, in which a stray byte should cost nothing.
func ToUTF8(data []byte) []byte {
	text, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // neither the reader nor the decoder fails
	return text
}

// Decode is [ToUTF8] that refuses, with an [*Error], text in any other encoding.
func Decode(data []byte) ([]byte, error) {
	text := ToUTF8(data)
	return text, checkUTF8(text)
}

// checkUTF8 returns an [*Error] at the first byte that is not UTF-8, or is zero, as no byte of a text is.
func checkUTF8(text []byte) error {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == 0 || r == utf8.RuneError && size == 1 {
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
	if at := rawjson.TooDeep(text, MaxDepth); at >= 0 {
		return nil, ErrorAt(text, at, fmt.Sprintf("nested deeper than the limit of %d", MaxDepth))
	}
	// The line feed ends a comment on the last line.
	clean, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, syntaxError(text, err)
	}
	return clean[:len(text)], nil
}
