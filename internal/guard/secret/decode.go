package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"iter"
	"unicode/utf8"
)

const (
	// MaxDepth is how many encodings, one inside another, [Decodings] and [Redact] see through.
	MaxDepth = 4
	// minReadable is the length of the shortest text that is reported from Base64, Base32 or hex.
	minReadable = 10
	// minRun is the length of the shortest encoding of such a text.
	minRun = (minReadable*4 + 2) / 3
)

// Decodings yields the readable texts that are hidden in text, down to [MaxDepth] encodings deep, in time linear in its length.
//
// It reads Base64 in either alphabet, Base32 and hex, with or without padding, wrapped in lines or spread over a host's labels,
// and glued to other text. Such a decoding is valid UTF-8 of at least ten bytes, and may have a few stray characters at its ends.
// A line or a label of fewer than 14 characters ends it.
// A line with percent-encoding or backslash escapes is yielded whole, with those resolved. A text may come more than once.
func Decodings(text string) iter.Seq[string] {
	return func(yield func(string) bool) { descend(text, MaxDepth, yield) }
}

func descend(text string, depth int, yield func(string) bool) bool {
	for p := range pieces(text) {
		if !yield(p.text) || depth > 1 && !descend(p.text, depth-1, yield) {
			return false
		}
	}
	return true
}

// A piece is a text that is encoded at [start:end] of another.
type piece struct {
	text       string
	start, end int
	escapes    bool // the encoding is of single characters, by escapes
}

// pieces yields what one step of decoding finds in text.
func pieces(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if !escapedLines(text, yield) {
			return
		}
		var d decoder
		for start := nextRun(text, 0); start < len(text); {
			end, withoutLast := d.gather(text, start)
			// Most runs are names and paths, and any encoding has more odd pairs than they have.
			if _, odd := pairs(text[start:end]); odd < 3 {
				start = nextRun(text, end)
				continue
			}
			emit := func(decoded string) bool { return yield(piece{text: decoded, start: start, end: end}) }
			if !d.decode(d.run, emit) || withoutLast > 0 && !d.decode(d.run[:withoutLast], emit) {
				return
			}
			start = nextRun(text, end)
		}
	}
}

// nextRun returns the start of the next run of at least minRun bytes of Base64, whose alphabet holds those of Base32 and hex.
// It reads backwards from where such a run would end, and so skips most of ordinary text.
func nextRun(text string, start int) int {
	for known := start; start+minRun <= len(text); {
		i := start + minRun
		for i > known && inBase64[text[i-1]] {
			i--
		}
		if i == known {
			return start
		}
		start, known = i, start+minRun
	}
	return len(text)
}

// A decoder holds the buffers that decoding reuses.
type decoder struct{ run, spelled, decoded []byte }

var (
	lineBreak = setOf("\r\n \t")
	padding   = setOf("=")
	inBase32  = setOf(letters + "234567")
)

// gather reads the run at text[start] into d.run, across line breaks and dots, and returns its end. The last part may be a word
// that only follows the encoded text, so gather also returns the length of the run without a last part that is short.
func (d *decoder) gather(text string, start int) (end, withoutLast int) {
	d.run = d.run[:0]
	for previous := 0; ; {
		n := span(text[start:], &inBase64, len(text))
		if withoutLast = 0; n < previous {
			withoutLast = len(d.run)
		}
		d.run = append(d.run, text[start:start+n]...)
		end = start + n
		gap := 0
		if end < len(text) && text[end] == '.' {
			gap = 1
		} else if end < len(text) && (text[end] == '\n' || text[end] == '\r') {
			gap = span(text[end:], &lineBreak, 32)
		}
		if n < minRun || gap == 0 || span(text[end+gap:], &inBase64, 1) == 0 {
			return end + span(text[end:], &padding, 6), withoutLast
		}
		start, previous = end+gap, n
	}
}

// A radix is an encoding that writes a whole number of bytes as a block of characters.
type radix struct {
	alphabet    *byteSet
	block, bits int
	spell       func(byte) byte // gives the form of a character that decode takes
	decode      func(dst, src []byte) ([]byte, error)
}

var radixes = [...]radix{
	{&inBase64, 4, 6, standardBase64, base64.RawStdEncoding.AppendDecode},
	{&inBase32, 8, 5, upper, base32.StdEncoding.AppendDecode},
	{&inHex, 2, 4, upper, hex.AppendDecode},
}

func standardBase64(c byte) byte {
	switch c {
	case '-':
		return '+'
	case '_':
		return '/'
	}
	return c
}

func upper(c byte) byte {
	if c >= 'a' {
		return c &^ 0x20
	}
	return c
}

// decode emits what is readable in a run, in each radix and from each place in a block, since other text may be glued before it.
func (d *decoder) decode(run []byte, emit func(string) bool) bool {
	var end int
	for _, x := range radixes {
		for start := 0; (len(run)-start)*x.bits >= 8*minReadable; start = end + 1 {
			for end = start; end < len(run) && x.alphabet[run[end]]; {
				end++
			}
			n := end - start
			if n*x.bits < 8*minReadable {
				continue
			}
			d.spelled = d.spelled[:0]
			for _, c := range run[start:end] {
				d.spelled = append(d.spelled, x.spell(c))
			}
			d.spelled = append(d.spelled, "AAAAAAAA"...) // completes the last block, and is cut off again
			for shift := 0; shift < x.block && (n-shift)*x.bits >= 8*minReadable; shift++ {
				blocks := (n - shift + x.block - 1) / x.block
				d.decoded, _ = x.decode(d.decoded[:0], d.spelled[shift:shift+blocks*x.block]) // whole blocks of its alphabet always decode
				if !readable(d.decoded[:(n-shift)*x.bits/8], emit) {
					return false
				}
			}
		}
	}
	return true
}

// readable emits each stretch of data that is text of at least minReadable bytes.
func readable(data []byte, emit func(string) bool) bool {
	for start, i := 0, 0; start+minReadable <= len(data); {
		width := 0
		if i < len(data) {
			if c := data[i]; c >= ' ' && c <= '~' || lineBreak[c] {
				width = 1
			} else if r, n := utf8.DecodeRune(data[i:]); n > 1 && r >= 0xA0 {
				width = n
			}
		}
		if width > 0 {
			i += width
			continue
		}
		if i-start >= minReadable && !emit(string(data[start:i])) {
			return false
		}
		i++
		start = i
	}
	return true
}
