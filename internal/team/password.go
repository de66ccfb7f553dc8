package team

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// Bounds on a password, in characters.
const (
	MinPassword = 12
	maxPassword = 1024
)

// cost is that of an argon2id hash. Each hash records its own, so it can be raised.
type cost struct{ kibibytes, passes uint32 }

const costFormat = "$argon2id$v=19$m=%d,t=%d,p=1"

var (
	currentCost = cost{19 << 10, 2}
	hashing     = make(chan struct{}, 4) // bounds the memory that a flood of sign-ins can take
)

func (c cost) hash(password string, salt []byte) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.kibibytes, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(costFormat+"$%s$%s", c.kibibytes, c.passes, encode(salt), encode(key))
}

// HashPassword checks a new password, and returns what to store of it.
func HashPassword(password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", Invalid("password", "Choose a password of %d to %d characters.", MinPassword, maxPassword)
	}
	return currentCost.hash(password, []byte(rand.Text())), nil
}

// HasPassword reports whether password is the user's. It takes as long for a user who has none,
// such as the zero User, so that the time does not tell who has an account.
func (u User) HasPassword(password string) bool {
	c, salt := currentCost, []byte("there is no such user")
	if parts := strings.Split(u.Password, "$"); len(parts) == 6 {
		if _, err := fmt.Sscanf(u.Password, costFormat, &c.kibibytes, &c.passes); err != nil || c.passes == 0 {
			return false
		}
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4]) // a damaged salt matches nothing
	}
	return subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(u.Password)) == 1
}
