// Package vault keeps secrets out of the database. It encrypts those that have to be read back,
// under a key that is kept elsewhere, and hashes those that only have to be recognised.
package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/toolward/toolward/internal/text/textfile"
)

const keySize = 32

// ErrWrongKey means that a value was sealed under another key or for another place, or is damaged.
var ErrWrongKey = errors.New("the stored secret cannot be decrypted with this installation's secret key; restore the key, or enter the secret again")

// A Vault seals values with AES-256-GCM. It is safe for concurrent use.
type Vault struct {
	aead cipher.AEAD
	key  []byte
}

// New returns the vault of a key of 32 bytes, written in hex or base64.
func New(text []byte) (*Vault, error) {
	text, err := textfile.Decode(text)
	if err != nil {
		return nil, err
	}
	written := string(bytes.TrimSpace(text))
	key, err := hex.DecodeString(written)
	if err != nil {
		key, err = base64.StdEncoding.DecodeString(written)
	}
	if err != nil || len(key) != keySize {
		return nil, errors.New(`a secret key is 32 bytes in hex or base64; "openssl rand -hex 32" makes one`)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead, key}, err
}

// ReadFile returns the vault of the key in a file. An empty file counts as one that does not exist.
func ReadFile(path string) (*Vault, error) {
	text, err := os.ReadFile(path)
	if err == nil && len(text) == 0 {
		err = os.ErrNotExist
	}
	var v *Vault
	if err == nil {
		v, err = New(text)
	}
	if err != nil {
		return nil, fmt.Errorf("read the secret key %s: %w", path, err)
	}
	return v, nil
}

// CreateFile writes a new key to a file that only its owner can read, unless that has one.
// It works under a lock, so that processes that start together end up with one key.
func CreateFile(path string) (made bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if text, err := textfile.ReadAll(file, 1<<10); err != nil || len(text) > 0 {
		return false, err
	}
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	if _, err := fmt.Fprintf(file, "%x\n", key); err != nil {
		return false, err
	}
	if err := file.Sync(); err != nil {
		return false, err
	}
	// The file's name has to outlast a power cut too, where the system can sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return true, nil
}

// Derive returns a key for one purpose, which tells nothing of the vault's key or of any other purpose's.
func (v *Vault) Derive(purpose string) [32]byte {
	derived, _ := hkdf.Key(sha256.New, v.key, nil, purpose, 32) // the length is a valid one
	return [32]byte(derived)
}

// Seal encrypts value's JSON. The result opens only for the same place, such as one server's headers.
func (v *Vault) Seal(place string, value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("seal %s: %w", place, err)
	}
	return base64.RawURLEncoding.EncodeToString(v.aead.Seal(nil, nil, text, []byte(place))), nil
}

// Open decrypts into value what Seal returned. The empty text leaves value alone.
func (v *Vault) Open(place, sealed string, value any) error {
	if sealed == "" {
		return nil
	}
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err == nil {
		data, err = v.aead.Open(nil, nil, data, []byte(place))
	}
	if err != nil {
		return ErrWrongKey
	}
	return json.Unmarshal(data, value)
}
