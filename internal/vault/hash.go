package vault

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash is what is stored of a token or a licence key. Their 128 random bits make a slow hash needless.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
