package vault

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var key = bytes.Repeat([]byte{0xfb}, keySize)

func mustOpen(t *testing.T, text string) *Vault {
	t.Helper()
	v, err := New([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func mustSeal(t *testing.T, v *Vault) string {
	t.Helper()
	sealed, err := v.Seal("here", "the secret")
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

func TestEverySpellingOfAKeyOpensTheSameSecrets(t *testing.T) {
	written := hex.EncodeToString(key)
	sealed := mustSeal(t, mustOpen(t, written))
	for _, text := range []string{strings.ToUpper(written), "\ufeff " + written + "\r\n", base64.StdEncoding.EncodeToString(key)} {
		var got string
		if err := mustOpen(t, text).Open("here", sealed, &got); err != nil || got != "the secret" {
			t.Errorf("the key %q gave %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "a password", written[:32], written + "00"} {
		if _, err := New([]byte(text)); err == nil {
			t.Errorf("%q was taken for a key", text)
		}
	}
}

func TestASecretOpensOnlyUnchangedWithItsKeyInItsPlace(t *testing.T) {
	v := mustOpen(t, hex.EncodeToString(key))
	sealed := mustSeal(t, v)
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || bytes.Contains(data, []byte("secret")) || sealed == mustSeal(t, v) {
		t.Fatalf("%q is readable or repeats: %v", sealed, err)
	}
	refuses := func(v *Vault, place, sealed string) {
		t.Helper()
		var got string
		if err := v.Open(place, sealed, &got); !errors.Is(err, ErrWrongKey) || got != "" {
			t.Errorf("%q at %q gave %q, %v", sealed, place, got, err)
		}
	}
	refuses(mustOpen(t, strings.Repeat("00", keySize)), "here", sealed)
	refuses(v, "there", sealed)
	refuses(v, "here", "not base64!")
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 1
		refuses(v, "here", base64.RawURLEncoding.EncodeToString(damaged))
		if i > 0 {
			refuses(v, "here", base64.RawURLEncoding.EncodeToString(data[:i]))
		}
	}
	kept := "kept"
	if err := v.Open("here", "", &kept); err != nil || kept != "kept" {
		t.Errorf("the empty text gave %q, %v", kept, err)
	}
}

func TestCreatorsThatStartTogetherShareOnePrivateKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret.key")
	var made atomic.Int32
	var all sync.WaitGroup
	vaults := make([]*Vault, 8)
	for i := range vaults {
		all.Go(func() {
			created, err := CreateFile(path)
			if created {
				made.Add(1)
			}
			if err == nil {
				vaults[i], err = ReadFile(path)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if t.Failed() || made.Load() != 1 {
		t.Fatalf("%d keys were made", made.Load())
	}
	for _, v := range vaults {
		if err := v.Open("here", mustSeal(t, vaults[0]), new(string)); err != nil {
			t.Error(err)
		}
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v: %v", info, err)
	}
}

func TestAnEmptyKeyFileIsFilledAndADamagedOneIsKept(t *testing.T) {
	for _, content := range []string{"", "damaged"} {
		path, empty := filepath.Join(t.TempDir(), "secret.key"), content == ""
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || errors.Is(err, os.ErrNotExist) != empty {
			t.Errorf("reading %q gave %v", content, err)
		}
		if made, err := CreateFile(path); err != nil || made != empty {
			t.Errorf("over %q, a key was made: %v, %v", content, made, err)
		}
	}
}
