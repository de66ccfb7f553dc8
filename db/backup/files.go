package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// writeNew makes a file that only its owner can read, and leaves none if it fails.
func writeNew(path string, content io.Reader) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// seal makes sure that a file is on the disk, and describes it.
func seal(path string) (File, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, f)
	return File{Name: filepath.Base(path), Size: size, SHA256: hex.EncodeToString(sum.Sum(nil))}, errors.Join(err, f.Sync())
}

// A mover renames files, and can put them all back.
type mover struct{ done [][2]string }

func (m *mover) move(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		m.done = append(m.done, [2]string{from, to})
	}
	return err
}

func (m *mover) undo() (err error) {
	for i := len(m.done) - 1; i >= 0; i-- {
		err = errors.Join(err, os.Rename(m.done[i][1], m.done[i][0]))
	}
	return err
}
