package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// MaskPrefix begins every mask. A mask has only small letters, digits and underscores, so it needs no quoting anywhere.
const MaskPrefix = "toolward_secret_"

const nonceSize = 12

var (
	maskPattern  = regexp.MustCompile(MaskPrefix + `([a-z2-7]*)_?`)
	maskEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
)

// ErrDamagedMask means that a mask was cut or changed, or was made with another key.
var ErrDamagedMask = errors.New("a masked secret is cut short, changed, or from another installation")

// A Masker replaces secrets by masks, and back. A mask is its secret, encrypted, so nothing has to be stored
// to undo it, and one secret always has the same mask. It is safe for concurrent use.
type Masker struct {
	aead     cipher.AEAD
	nonceKey [32]byte
}

// NewMasker returns a masker. Its two keys must be unrelated.
func NewMasker(cipherKey, nonceKey [32]byte) *Masker {
	block, _ := aes.NewCipher(cipherKey[:]) // the size is a valid one
	aead, _ := cipher.NewGCM(block)
	return &Masker{aead, nonceKey}
}

// MaskOf returns the mask of one secret.
func (m *Masker) MaskOf(value string) string {
	mac := hmac.New(sha256.New, m.nonceKey[:])
	mac.Write([]byte(value))
	nonce := mac.Sum(nil)[:nonceSize]
	return MaskPrefix + maskEncoding.EncodeToString(m.aead.Seal(slices.Clone(nonce), nonce, []byte(value), nil)) + "_"
}

func (m *Masker) open(mask string) (value string, ok bool) {
	body, closed := strings.CutSuffix(mask[len(MaskPrefix):], "_")
	sealed, err := maskEncoding.DecodeString(body)
	if err != nil || !closed || len(sealed) < nonceSize {
		return "", false
	}
	opened, err := m.aead.Open(nil, sealed[:nonceSize], sealed[nonceSize:], nil)
	return string(opened), err == nil
}

// Mask replaces the matches in a text. What only looks like a mask is masked too, so that [Masker.Unmask] gives it back.
func (m *Masker) Mask(text string, matches []Match) string {
	if strings.Contains(text, MaskPrefix) {
		matches = m.withLookalikes(text, matches)
	}
	if len(matches) == 0 {
		return text
	}
	var masked strings.Builder
	at := 0
	for _, match := range matches {
		masked.WriteString(text[at:match.Start])
		masked.WriteString(m.MaskOf(text[match.Start:match.End]))
		at = match.End
	}
	return masked.String() + text[at:]
}

// withLookalikes leaves out the matches that touch something spelled like a mask, and adds those of the latter that do not open.
func (m *Masker) withLookalikes(text string, matches []Match) (kept []Match) {
	for _, span := range maskPattern.FindAllStringIndex(text, -1) {
		for ; len(matches) > 0 && matches[0].Start < span[1]; matches = matches[1:] {
			if matches[0].End <= span[0] {
				kept = append(kept, matches[0])
			}
		}
		if _, ok := m.open(text[span[0]:span[1]]); !ok {
			kept = append(kept, Match{Start: span[0], End: span[1]})
		}
	}
	return append(kept, matches...)
}

// Unmask puts the secrets back in a text, also within Base64, and lists them. If a mask does not open, it stays, and the error is [ErrDamagedMask].
func (m *Masker) Unmask(text string) (restored string, values []string, err error) {
	unmask := func(text string) string {
		if !strings.Contains(text, MaskPrefix) {
			return text
		}
		return maskPattern.ReplaceAllStringFunc(text, func(mask string) string {
			value, ok := m.open(mask)
			if !ok {
				err = ErrDamagedMask
				return mask
			} else if !strings.HasPrefix(value, MaskPrefix) {
				values = append(values, value)
			}
			return value
		})
	}
	if mayEncodeMask(text) {
		text = rewriteBase64(text, func(r encodedRun) string { return r.encode(unmask(r.decoded)) })
	}
	restored = unmask(text)
	return restored, values, err
}
