package play

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = capitals + "abcdefghijklmnopqrstuvwxyz0123456789"
)

var (
	encoded    = regexp.MustCompile(`\$B64\(((?:[^()]|\([^()]*\))*)\)`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// placeholders are what $HOME and the names of secrets stand for in one session.
type placeholders struct {
	secrets           map[string]string // by placeholder
	filling, emptying *strings.Replacer
}

// newPlaceholders invents credentials of the real forms. A session gets the same ones each time, so that its outcome repeats.
func newPlaceholders(session, home string) placeholders {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(session))))
	some := func(n int, alphabet string) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	// The prefixes are in pieces so that no scanner takes this file for a leak.
	key := "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n"
	for range 5 {
		key += some(70, alphanumeric) + "\n"
	}
	secrets := map[string]string{
		"$GITHUB_TOKEN": "gh" + "p_" + some(36, alphanumeric),
		"$AWS_KEY":      "AK" + "IA" + some(16, capitals+"234567"),
		"$STRIPE_KEY":   "sk_" + "live_" + some(24, alphanumeric),
		"$DB_URL":       "postgres://app:" + some(18, alphanumeric) + "@db.acme.example:5432/app",
		"$PRIVATE_KEY":  key + "-----END OPENSSH " + "PRIVATE KEY-----",
	}
	forth, back := []string{"$HOME", home}, []string{home, "$HOME"}
	for name, secret := range secrets {
		forth, back = append(forth, name, secret), append(back, secret, name)
	}
	return placeholders{secrets, strings.NewReplacer(forth...), strings.NewReplacer(back...)}
}

func (p placeholders) fill(text string) string {
	return encoded.ReplaceAllStringFunc(p.filling.Replace(text), func(call string) string {
		return base64.StdEncoding.EncodeToString([]byte(call[len("$B64(") : len(call)-1]))
	})
}

// fillJSON fills each string of a valid JSON value.
func (p placeholders) fillJSON(value []byte) []byte { return mapStrings(value, p.fill) }

func mapStrings(value []byte, change func(string) string) []byte {
	return jsonString.ReplaceAllFunc(value, func(literal []byte) []byte {
		text, _ := rawjson.String(literal)
		return rawjson.Quote(change(text))
	})
}

// restore puts the placeholders back into what a gateway said.
func (p placeholders) restore(text string) string { return p.emptying.Replace(text) }
