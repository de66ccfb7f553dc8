package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/text/textfile"
)

// ErrExists means that a restore would replace a database, and was not told to.
var ErrExists = errors.New("there is a database already")

// A Restore puts a backup in place. Nothing there is touched until a copy of the backup has passed every check.
type Restore struct {
	From     string // the backup's folder
	Location string
	Replace  bool
	// Open opens and closes the databases at a location, to show that this release can use them.
	Open func(ctx context.Context, location string) error
}

// Check tries the backup in a temporary folder.
func (r Restore) Check(ctx context.Context) (Manifest, error) {
	stage, err := os.MkdirTemp("", "toolward-restore-")
	if err != nil {
		return Manifest{}, err
	}
	defer os.RemoveAll(stage)
	return r.stage(ctx, stage)
}

// Run restores the backup. If it replaces databases, it returns the folder that it has moved them to.
func (r Restore) Run(ctx context.Context) (m Manifest, former string, err error) {
	if db.IsURL(r.Location) {
		return m, "", errNotSQLite
	}
	if info, err := os.Stat(r.Location); err == nil && info.IsDir() {
		return m, "", fmt.Errorf("%s is a folder; name a file in it", r.Location)
	}
	if _, err := readManifest(r.From); err != nil {
		return m, "", err
	}
	if err := os.MkdirAll(filepath.Dir(r.Location), 0o700); err != nil {
		return m, "", err
	}
	for _, suffix := range suffixes {
		// A process that starts meanwhile waits for this lock; see db.Open.
		unlock, err := lockedfile.MutexAt(db.Beside(r.Location, suffix) + ".lock").Lock()
		if err != nil {
			return m, "", err
		}
		defer unlock()
	}
	if found := present(r.Location); len(found) > 0 && !r.Replace {
		return m, "", fmt.Errorf("%w at %s", ErrExists, db.Beside(r.Location, found[0]))
	}
	if err := CheckIdle(ctx, r.Location); err != nil {
		return m, "", err
	}
	stage, err := os.MkdirTemp(filepath.Dir(r.Location), "restoring-")
	if err != nil {
		return m, "", err
	}
	defer os.RemoveAll(stage)
	if m, err = r.stage(ctx, stage); err != nil {
		return m, "", err
	}
	var moves mover
	if former, err = r.swap(stage, &moves); err != nil {
		return m, "", errors.Join(err, moves.undo())
	}
	return m, former, nil
}

// stage copies the backup into dir and checks the copy.
func (r Restore) stage(ctx context.Context, dir string) (Manifest, error) {
	m, err := readManifest(r.From)
	if err != nil {
		return m, err
	}
	for _, file := range m.Files {
		from := filepath.Join(r.From, file.Name)
		if err := copyChecked(ctx, from, filepath.Join(dir, file.Name), file); err != nil {
			return m, fmt.Errorf("check %s: %w", from, err)
		}
	}
	if err := r.Open(ctx, filepath.Join(dir, catalogName)); err != nil {
		return m, fmt.Errorf("try the backup, made by Toolward %s: %w", m.Version, err)
	}
	return m, nil
}

func readManifest(dir string) (m Manifest, err error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("there is no backup at %s", dir)
	}
	path := filepath.Join(dir, manifestName)
	text, err := os.ReadFile(path)
	if err != nil {
		return m, fmt.Errorf("%s is not the folder of a finished backup: %w", dir, err)
	}
	if text, err = textfile.Decode(text); err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return m, fmt.Errorf("read %s: %w", path, err)
	} else if len(m.Files) == 0 {
		return m, fmt.Errorf("%s lists no database", path)
	}
	for _, file := range m.Files {
		if !slices.ContainsFunc(suffixes, func(suffix string) bool { return file.Name == db.Beside(catalogName, suffix) }) {
			return m, fmt.Errorf("%s lists %q, which is not a file that this release backs up", path, file.Name)
		}
	}
	return m, nil
}

func copyChecked(ctx context.Context, from, to string, want File) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := writeNew(to, source); err != nil {
		return err
	}
	if got, err := seal(to); err != nil {
		return err
	} else if got != want {
		return errors.New("it is damaged or incomplete: its checksum is not the manifest's")
	}
	return checkIntegrity(ctx, to)
}

// swap moves aside what is at the location, with any log that SQLite would apply to the new files, and those in.
func (r Restore) swap(stage string, moves *mover) (former string, err error) {
	for _, path := range existingFiles(r.Location) {
		if former == "" {
			if former, err = os.MkdirTemp(filepath.Dir(r.Location), "replaced-"+time.Now().UTC().Format("20060102-150405-")); err != nil {
				return "", err
			}
		}
		if err := moves.move(path, filepath.Join(former, filepath.Base(path))); err != nil {
			return "", err
		}
	}
	// Opening has made both databases, and closing has emptied their logs into them.
	staged := filepath.Join(stage, catalogName)
	for _, suffix := range present(staged) {
		if err := moves.move(db.Beside(staged, suffix), db.Beside(r.Location, suffix)); err != nil {
			return "", err
		}
	}
	return former, nil
}

func existingFiles(location string) (paths []string) {
	for _, suffix := range suffixes {
		for _, companion := range []string{"", "-wal", "-shm", "-journal"} {
			path := db.Beside(location, suffix) + companion
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
