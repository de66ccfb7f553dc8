package flow

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/dchest/siphash"

	"github.com/toolward/toolward/internal/guard/secret"
)

// A Key makes the hashes of a memory, and the masks of its secrets. It is safe for concurrent use.
type Key struct {
	*secret.Masker
	k0, k1 uint64
	id     string
}

// KeyOf makes an agent's key from a function that gives an unrelated secret for each purpose. The clients on one machine
// are one person's, and share files in which a mask may be left, so they have one key. Each member of an organization has their own.
func KeyOf(agent Agent, secretFor func(purpose string) [32]byte) *Key {
	owner := ""
	if agent.Organization != "" {
		owner = fmt.Sprintf(" of %q in %q", agent.Name, agent.Organization)
	}
	derive := func(purpose string) [32]byte { return secretFor("memory " + purpose + owner) }
	hashing := derive("hash")
	return &Key{
		Masker: secret.NewMasker(derive("mask"), derive("mask nonce")),
		k0:     binary.LittleEndian.Uint64(hashing[:]), k1: binary.LittleEndian.Uint64(hashing[8:]), id: hex.EncodeToString(hashing[16:20]),
	}
}

// A role is what a hashed text was to its result. Equal texts in different roles have unrelated hashes.
type role uint64

const (
	bodyWord   role = iota // a word of outsiders' text
	bodyName               // an address, path or identifier in outsiders' text
	link                   // a whole URL, anywhere in a result
	sender                 // an address that a message came from, or that a record is about
	ownDomain              // the domain that mail was addressed to
	dealtWith              // a party that the call itself addressed
	value                  // a name or number in private data, outside outsiders' text
	passage                // some words in a row, in private data
	secretPart             // a secret, or a piece of one
)

func (k *Key) hash(r role, text string) uint64 {
	return k.hashBytes(r, []byte(text))
}

func (k *Key) hashBytes(r role, data []byte) uint64 { return siphash.Hash(k.k0+uint64(r), k.k1, data) }

// rehash keys a hash that the reading of a text has made on its way.
func (k *Key) rehash(r role, unkeyed uint64) uint64 {
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], unkeyed)
	return k.hashBytes(r, data[:])
}
