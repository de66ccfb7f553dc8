package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// pages are stretches of one long text, ready to stand in a JSON string. No two in a row are alike.
type pages struct {
	text     string
	size, at int
}

// newPages returns nil if the size is zero. The text has the word frequencies of prose, with a link, a number or an address in place of one word in 25.
func newPages(size int) *pages {
	if size == 0 {
		return nil
	}
	random := rand.New(rand.NewPCG(1, 0))
	vocabulary := strings.Fields("the of and to in is for with that this key user token api data error file request")
	for len(vocabulary) < 20_000 {
		word := make([]byte, 3+random.IntN(7))
		for i := range word {
			word[i] = "eeeetttaaaooiinnsshrrdlcumwfgypbvk"[random.IntN(34)]
		}
		vocabulary = append(vocabulary, string(word))
	}
	ranks := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	var text strings.Builder
	for text.Len() < size+8<<20 {
		switch word := vocabulary[ranks.Uint64()]; random.IntN(100) {
		case 0:
			fmt.Fprintf(&text, "https://%s.example/%d ", word, random.IntN(1000))
		case 1:
			fmt.Fprintf(&text, "%s@acme.example ", word)
		case 2, 3:
			fmt.Fprintf(&text, "%d ", random.IntN(100_000))
		case 4, 5, 6:
			text.WriteString(word + `.\n`)
		default:
			text.WriteString(word + " ")
		}
	}
	return &pages{text: text.String(), size: size}
}

func (p *pages) next() string {
	p.at = (p.at + p.size + 1) % (len(p.text) - p.size)
	return strings.TrimSuffix(p.text[p.at:p.at+p.size], `\`)
}
