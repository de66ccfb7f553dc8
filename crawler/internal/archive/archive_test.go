package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// A member is an entry to pack: a file, or with a link a symbolic link.
type member struct{ name, content, link string }

func packTar(tb testing.TB, members ...member) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Size: int64(len(m.content)), Typeflag: tar.TypeReg}
		if m.link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, m.link
		}
		check(tb, w.WriteHeader(header))
		_, err := w.Write([]byte(m.content))
		check(tb, err)
	}
	check(tb, w.Close())
	return b.Bytes()
}

func packTarGz(tb testing.TB, members ...member) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(packTar(tb, members...))
	check(tb, errors.Join(err, w.Close()))
	return b.Bytes()
}

func packZip(tb testing.TB, members ...member) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate}
		if m.link != "" {
			header.SetMode(fs.ModeSymlink)
		}
		file, err := w.CreateHeader(header)
		check(tb, err)
		_, err = file.Write([]byte(m.content + m.link))
		check(tb, err)
	}
	check(tb, w.Close())
	return b.Bytes()
}

var packers = map[string]func(testing.TB, ...member) []byte{"tar": packTar, "tar.gz": packTarGz, "zip": packZip}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func TestReadStripsTheTopFolderAndLeavesLinksOut(t *testing.T) {
	for kind, pack := range packers {
		fsys, err := Read(pack(t,
			member{name: "package/index.js", content: "old"}, member{name: `./package\lib/a.js`, content: "a"},
			member{name: "package/secret", link: "/etc/passwd"}, member{name: "package/index.js", content: "new"}))
		check(t, err)
		check(t, fstest.TestFS(fsys, "index.js", "lib/a.js"))
		if data, _ := fs.ReadFile(fsys, "index.js"); string(data) != "new" {
			t.Errorf("%s: index.js is %q, want the last entry", kind, data)
		}
		if _, err := fs.Stat(fsys, "secret"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the link gave %v", kind, err)
		}
	}
}

func TestReadKeepsSeveralTopFolders(t *testing.T) {
	fsys, err := Read(packZip(t, member{name: "tool/__init__.py"}, member{name: "tool-1.dist-info/METADATA"}))
	check(t, err)
	check(t, fstest.TestFS(fsys, "tool/__init__.py", "tool-1.dist-info/METADATA"))
}

func TestReadRefusesBadPaths(t *testing.T) {
	for kind, pack := range packers {
		for name, want := range map[string]error{
			"../up": ErrUnsafePath, "a/../../up": ErrUnsafePath, "/etc/passwd": ErrUnsafePath, `..\up`: ErrUnsafePath, `C:\x`: ErrUnsafePath,
			strings.Repeat("d/", MaxDepth+1) + "f": ErrTooLarge, strings.Repeat("n", 5000): ErrTooLarge,
		} {
			if _, err := Read(pack(t, member{name: name})); !errors.Is(err, want) {
				t.Errorf("%s with %.20q: got %v, want %v", kind, name, err, want)
			}
		}
	}
}

func TestReadRefusesWhatIsTooLarge(t *testing.T) {
	var claim bytes.Buffer // a header alone: the refusal must come before the content is read
	check(t, tar.NewWriter(&claim).WriteHeader(&tar.Header{Name: "big", Size: MaxFileSize + 1}))
	if _, err := Read(claim.Bytes()); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a large file gave %v", err)
	}
	var many []member
	for i := range MaxEntries/MaxDepth + 1 {
		many = append(many, member{name: fmt.Sprint(i, strings.Repeat("/d", MaxDepth))})
	}
	if _, err := Read(packTar(t, many...)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("many folders gave %v", err)
	}
	for kind, pack := range packers {
		u := unpacker{root: newFolder("."), bytesLeft: 5}
		if err := u.unpack(pack(t, member{name: "a", content: "123"}, member{name: "b", content: "456"})); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: files that are too large together gave %v", kind, err)
		}
	}
}

func TestReadRefusesDamage(t *testing.T) {
	file := member{name: "a", content: strings.Repeat("content ", 200)}
	for kind, pack := range packers {
		data := pack(t, file)
		if _, err := Read(data[:len(data)/2]); err == nil || !strings.Contains(err.Error(), "corrupt") {
			t.Errorf("half a %s gave %v", kind, err)
		}
	}
	data := packTarGz(t, file)
	data[len(data)-6]++
	if _, err := Read(data); !errors.Is(err, gzip.ErrChecksum) {
		t.Errorf("a wrong checksum gave %v", err)
	}
	if _, err := Read([]byte("<html>Not found</html>")); !errors.Is(err, ErrFormat) {
		t.Errorf("a page gave %v", err)
	}
}

func TestDirCannotBeLeft(t *testing.T) {
	top := t.TempDir()
	check(t, os.CopyFS(top, fstest.MapFS{"secret": {Data: []byte("x")}, "source/lib/a.js": {Data: []byte("a")}}))
	if err := os.Symlink(filepath.Join("..", "secret"), filepath.Join(top, "source", "link")); err != nil {
		t.Skipf("cannot make a link: %v", err)
	}
	fsys, err := Dir(filepath.Join(top, "source"))
	check(t, err)
	check(t, fstest.TestFS(fsys, "lib/a.js"))
	if listed, _ := fs.Glob(fsys, "*"); len(listed) != 1 {
		t.Errorf("listed %q", listed)
	}
	for _, name := range []string{"link", "../secret"} {
		if _, err := fs.ReadFile(fsys, name); err == nil {
			t.Errorf("read %s", name)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, pack := range packers {
		f.Add(pack(f, member{name: "top/a", content: "a"}, member{name: "top/b/c"}, member{name: "top/l", link: ".."}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fsys, err := Read(data)
		if err != nil {
			return
		}
		check(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				_, err = fs.ReadFile(fsys, name)
			}
			return err
		}))
	})
}
