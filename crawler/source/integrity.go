package source

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"
)

// hashes are the algorithms of Subresource Integrity that registries use, strongest first.
var hashes = []struct {
	name string
	new  func() hash.Hash
}{{"sha512", sha512.New}, {"sha384", sha512.New384}, {"sha256", sha256.New}, {"sha1", sha1.New}}

var errIntegrity = errors.New("integrity check failed")

// verify checks data against the strongest hash in an integrity string.
func verify(data []byte, integrity string) error {
	for _, algorithm := range hashes {
		want := integritySum(integrity, algorithm.name)
		if want == nil {
			continue
		}
		h := algorithm.new()
		h.Write(data)
		if !bytes.Equal(h.Sum(nil), want) {
			return fmt.Errorf("%w: the download does not match the registry's %s checksum", errIntegrity, algorithm.name)
		}
		return nil
	}
	return fmt.Errorf("%w: the registry gives no checksum that can be checked", errIntegrity)
}

// integritySum returns one algorithm's hash from an integrity string. It is nil if absent, and empty if malformed.
func integritySum(integrity, algorithm string) []byte {
	for field := range strings.FieldsSeq(integrity) {
		if encoded, ok := strings.CutPrefix(field, algorithm+"-"); ok {
			encoded, _, _ = strings.Cut(encoded, "?")
			if sum, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err == nil {
				return sum
			}
			return []byte{}
		}
	}
	return nil
}

// integrityOf writes a hash that is given in hex as an integrity string.
func integrityOf(algorithm, hexSum string) string {
	sum, err := hex.DecodeString(hexSum)
	if err != nil || len(sum) == 0 {
		return ""
	}
	return algorithm + "-" + base64.StdEncoding.EncodeToString(sum)
}
