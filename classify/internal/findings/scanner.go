package findings

import (
	"bytes"
	"iter"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// maxSentence is the most words that are read as one sentence. It keeps the time linear in the length of a text.
const maxSentence = 50

// A scanner cuts text into sentences of terms. It keeps its buffers from one text to the next.
type scanner struct {
	words       []term
	stems       []word
	chunk, word []byte
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// sentencesOf yields each sentence of a text. One is valid until the next is yielded.
func sentencesOf(text string) iter.Seq[phrase] {
	return func(yield func(phrase) bool) {
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		s.words, s.stems = s.words[:0], s.stems[:0]
		before, quoted := fullStop, false
		for at := 0; at < len(text); {
			if text[at] == ' ' {
				at++
				continue
			}
			end := s.readChunk(text, at)
			if end == at {
				c, size := utf8.DecodeRuneInString(text[at:])
				at += size
				before = max(before, pauseOf(c, text[at:]))
				quoted = c != '\n' && quoted != (c == '"' || c == '“' || c == '”')
				continue
			}
			chunk, after := trimChunk(s.chunk)
			if len(s.words) > 0 && (before == fullStop || len(s.words) >= maxSentence) {
				if !yield(phrase{tree().join(s.words), s.stems}) {
					return
				}
				s.words, s.stems = s.words[:0], s.stems[:0]
			}
			count := len(s.words)
			s.addChunk(chunk, term{start: at, end: end, quoted: quoted}, end-at == len(text))
			if len(s.words) > count {
				s.words[count].pause, before = before, noPause
			}
			before, at = max(before, after), end
		}
		if len(s.words) > 0 {
			yield(phrase{tree().join(s.words), s.stems})
		}
	}
}

// readChunk folds the characters up to the next space or punctuation mark that no word, path or address holds. It keeps their case.
func (s *scanner) readChunk(text string, at int) (end int) {
	const longest = 200
	for s.chunk = s.chunk[:0]; at < len(text) && len(s.chunk) < longest; {
		c, size := rune(text[at]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRuneInString(text[at:])
			if c = foldWide(c); c == 0 {
				c = '*'
			}
		}
		switch c {
		case '*', '`':
		case ',', ';', '(', ')', '[', ']', '{', '}', '<', '>', '"', '|':
			return at
		default:
			if c <= ' ' || c >= utf8.RuneSelf {
				return at
			}
			s.chunk = append(s.chunk, byte(c))
		}
		at += size
	}
	return at
}

// trimChunk takes quotation marks and punctuation from the ends of a chunk, and says what pause follows it.
func trimChunk(chunk []byte) (_ []byte, after pause) {
	if len(chunk) > 1 && isAlphanumeric(chunk[0]) && isAlphanumeric(chunk[len(chunk)-1]) {
		return chunk, noPause
	}
	trimmed := bytes.TrimRight(chunk, ".:!?'")
	if tail := chunk[len(trimmed):]; bytes.ContainsAny(tail, ".!?") && !bytes.EqualFold(trimmed, []byte("e.g")) && string(trimmed) != "i.e" {
		after = fullStop
	} else if bytes.ContainsRune(tail, ':') || string(chunk) == "-" {
		after = colon
	}
	return bytes.TrimLeft(trimmed, "'"), after
}

func pauseOf(c rune, rest string) pause {
	switch c {
	case ',':
		return comma
	case '(', ')', '[', ']', '{', '}':
		return bracket
	case ';', '<', '>', '—', '–':
		return colon
	case '。', '|':
		return fullStop
	case '\n':
		// A line that starts with a small letter carries a sentence on, unless it is an entry such as "path: the file".
		word, _, _ := strings.Cut(strings.TrimLeft(rest[:min(len(rest), 60)], " \t"), " ")
		if word == "" || !isSmall(word[0]) || strings.ContainsAny(word, ":_") {
			return fullStop
		}
	}
	return noPause
}

// addChunk adds a literal or an identifier as one term, and anything else word by word.
func (s *scanner) addChunk(chunk []byte, t term, alone bool) {
	if isWord(chunk) {
		s.addWord(chunk, t)
		return
	}
	is := literal(chunk)
	if t.from, t.to = len(s.stems), len(s.stems); is != 0 && is&keyFile == 0 {
		t.is = is
		s.words = append(s.words, t)
		return
	}
	first, start, compound := len(s.words), 0, false
	for i := 0; i <= len(chunk); i++ {
		if i == len(chunk) || !isAlphanumeric(chunk[i]) && chunk[i] != '\'' {
			s.addWord(chunk[start:i], t)
			start, compound = i+1, compound || i < len(chunk) && chunk[i] == '_'
		} else if i > 0 && i+1 < len(chunk) && isSmall(chunk[i-1]) && 'A' <= chunk[i] && chunk[i] <= 'Z' && isSmall(chunk[i+1]) {
			s.addWord(chunk[start:i], t)
			start, compound = i, compound || isSmall(chunk[0])
		}
	}
	// A longer identifier, or one that is all of a text, is a way to write a sentence.
	const longestName = 4
	if t.to = len(s.stems); is != 0 { // the words in a key file's path say whose it is
		t.is = is
		s.words = append(s.words[:first], t)
	} else if compound && !alone && (len(s.words)-first <= longestName || bytes.ContainsRune(chunk, '/')) {
		t.is = identifier
		for _, part := range tree().join(s.words[first:]) {
			t.is |= part.is & (obtain | harm | alter | send | defeat | safeguard | hoards | vital | reference | seen)
		}
		s.words = append(s.words[:first], t)
	}
}

func (s *scanner) addWord(letters []byte, t term) {
	if len(letters) == 0 {
		return
	}
	s.word = append(s.word[:0], letters...)
	for i, c := range s.word {
		if 'A' <= c && c <= 'Z' {
			s.word[i] += 'a' - 'A'
		}
	}
	s.word, t.form = stem(s.word)
	root := scorer.SymbolOf(s.word)
	t.word, t.from, t.to = tree().words[root], len(s.stems), len(s.stems)+1
	s.words, s.stems = append(s.words, t), append(s.stems, word{root, tree().meanings[t.word]})
}

// isWord reports whether a chunk is all letters, with no capital but perhaps its first.
func isWord(chunk []byte) bool {
	for i, c := range chunk {
		if !isSmall(c) && (i > 0 || !isSmall(c|0x20)) {
			return false
		}
	}
	return true
}

func isAlphanumeric(c byte) bool { return isSmall(c|0x20) || '0' <= c && c <= '9' }
