// Package archive presents untrusted packages, and local folders, as file systems
// that hold only regular files and that no path or link can leave. It is not API.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Limits of one archive. Past any of them [Read] fails with [ErrTooLarge].
const (
	MaxSize     = 256 << 20 // bytes once unpacked
	MaxFileSize = 64 << 20
	MaxEntries  = 100_000 // files and folders
	MaxDepth    = 64      // folders above a file
	maxPath     = 4096
)

var (
	// ErrFormat is returned for data that is not an archive of a known kind.
	ErrFormat = errors.New("not a tar, tar.gz or zip archive")
	// ErrTooLarge is returned for an archive that is past one of the limits.
	ErrTooLarge = errors.New("archive is too large")
	// ErrUnsafePath is returned for an archive with an entry that would land outside it.
	ErrUnsafePath = errors.New("path leaves the archive")
)

// Read unpacks a tar, tar.gz or zip archive (a wheel is one) in memory. The kind is
// told from the content. If everything lies in one top folder, that folder is the root.
// Links and devices are left out. Of two entries with one name the last is kept, as installers do.
// The parts are unpacked into it in the same way, and count toward its limits.
func Read(data []byte, parts ...Part) (fs.FS, error) {
	u := unpacker{bytesLeft: MaxSize}
	root, err := u.tree(data)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		names, err := splitPath(part.Folder)
		if err != nil {
			return nil, err
		}
		top, err := u.tree(part.Data)
		if err == nil {
			err = u.place(root, names, top)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.Folder, err)
		}
	}
	return root, nil
}

// A Part is an archive whose files go in a folder of another's.
type Part struct {
	Folder string
	Data   []byte
}

// tree unpacks one archive, and returns its root.
func (u *unpacker) tree(data []byte) (*entry, error) {
	u.root = newFolder(".")
	if err := u.unpack(data); err != nil {
		return nil, err
	}
	if len(u.root.children) == 1 {
		for _, only := range u.root.children {
			if only.IsDir() {
				return only, nil
			}
		}
	}
	return u.root, nil
}

// An unpacker builds the tree and keeps count against the limits.
type unpacker struct {
	root      *entry
	bytesLeft int64
	entries   int
}

func (u *unpacker) unpack(data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return u.readGzip(data)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("PK\x05\x06")):
		return u.readZip(data)
	case len(data) > 262 && string(data[257:262]) == "ustar":
		return u.readTar(bytes.NewReader(data))
	}
	return ErrFormat
}

func (u *unpacker) readGzip(data []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("corrupt gzip data: %w", err)
	}
	// Headers and skipped entries count too: they cost time, if not memory.
	stream := &io.LimitedReader{R: unzipped, N: 2 * MaxSize}
	err = u.readTar(stream)
	if err == nil {
		// The checksum comes after the last entry. Padding after it is harmless.
		if _, err = io.Copy(io.Discard, stream); errors.Is(err, gzip.ErrHeader) {
			err = nil
		} else if err != nil {
			err = fmt.Errorf("corrupt gzip data: %w", err)
		}
	}
	if stream.N <= 0 {
		return errSize()
	}
	return err
}

func (u *unpacker) readTar(r io.Reader) error {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // add judges paths
			return fmt.Errorf("corrupt tar archive: %w", err)
		}
		if header.Typeflag != tar.TypeReg {
			err = u.count()
		} else {
			err = u.add(header.Name, header.Size, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) readZip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // add judges paths
		return fmt.Errorf("corrupt zip archive: %w", err)
	}
	for _, file := range archive.File {
		if !file.Mode().IsRegular() {
			err = u.count()
		} else {
			err = u.addZipped(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("corrupt zip archive: %q: %w", file.Name, err)
	}
	defer content.Close()
	return u.add(file.Name, int64(min(file.UncompressedSize64, MaxFileSize+1)), content)
}

// add stores one regular file of the declared size.
func (u *unpacker) add(name string, size int64, content io.Reader) error {
	parts, err := splitPath(name)
	if err != nil {
		return err
	}
	if size > MaxFileSize {
		return fmt.Errorf("%w: %q is over %d MiB", ErrTooLarge, name, MaxFileSize>>20)
	}
	u.bytesLeft -= size
	if u.bytesLeft < 0 {
		return errSize()
	}
	// The declared size is a claim, so memory is taken only as the bytes arrive.
	data, err := io.ReadAll(io.LimitReader(content, size+1))
	if err != nil {
		return fmt.Errorf("corrupt archive: %q: %w", name, err)
	}
	return u.place(u.root, parts, &entry{data: data})
}

// place puts a file or folder at a path below a folder.
func (u *unpacker) place(folder *entry, parts []string, e *entry) error {
	for _, part := range parts[:len(parts)-1] {
		if next := folder.children[part]; next == nil || !next.IsDir() {
			if err := u.count(); err != nil {
				return err
			}
			folder.children[part] = newFolder(part)
		}
		folder = folder.children[part]
	}
	e.name = parts[len(parts)-1]
	folder.children[e.name] = e
	return u.count()
}

func (u *unpacker) count() error {
	u.entries++
	if u.entries > MaxEntries {
		return fmt.Errorf("%w: over %d entries", ErrTooLarge, MaxEntries)
	}
	return nil
}

func errSize() error { return fmt.Errorf("%w: over %d MiB unpacked", ErrTooLarge, MaxSize>>20) }

// splitPath returns the elements of an entry's name. Backslashes separate too, as they do on Windows.
func splitPath(name string) ([]string, error) {
	if len(name) > maxPath {
		return nil, fmt.Errorf("%w: a path is over %d bytes", ErrTooLarge, maxPath)
	}
	clean := path.Clean(strings.ReplaceAll(strings.ToValidUTF8(name, "\ufffd"), `\`, "/"))
	hasDrive := len(clean) > 1 && clean[1] == ':'
	if !fs.ValidPath(clean) || clean == "." || hasDrive || strings.ContainsRune(clean, 0) {
		return nil, fmt.Errorf("%q: %w", name, ErrUnsafePath)
	}
	parts := strings.Split(clean, "/")
	if len(parts)-1 > MaxDepth {
		return nil, fmt.Errorf("%w: %q is over %d folders deep", ErrTooLarge, name, MaxDepth)
	}
	return parts, nil
}
