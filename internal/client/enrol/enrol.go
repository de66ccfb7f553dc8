// Package enrol is a machine's side of its enrolment in a console: its token, what it reports, and what it was last told.
package enrol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team/laptop"
)

// ErrNotEnrolled means that there is no enrolment on this machine.
var ErrNotEnrolled = errors.New(`this machine is not enrolled; "toolward protect --console URL" enrols it`)

// An Enrolment ties this machine to one organization. It is kept in a file that only its owner can read.
type Enrolment struct {
	Console string `json:"console"`
	laptop.Enrolled
	// Configs are those that were protected under it. They are read for each report, and never sent.
	Configs []clientconfig.Location `json:"configs"`

	Path string `json:"-"`
}

// ParseConsole returns a console's address as an enrolment keeps it.
func ParseConsole(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil:
		return "", errors.New("give the console's address, such as https://tools.example.com")
	case u.Scheme == "http" && !addr.IsLoopback(u.Host):
		return "", errors.New("a console on another machine needs an https address")
	}
	base, _, _ := strings.Cut(u.EscapedPath()+"/", "/console/") // people paste the page that they are on
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(base, "/"), nil
}

// Open reads the enrolment in a file. The error is [ErrNotEnrolled] if there is none.
func Open(path string) (*Enrolment, error) {
	e := &Enrolment{Path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotEnrolled
	} else if err != nil {
		return nil, err
	}
	if json.Unmarshal(data, e) == nil && e.Token != "" {
		if e.Console, err = ParseConsole(e.Console); err == nil {
			return e, nil
		}
	}
	return nil, fmt.Errorf(`%s is damaged; delete it, and run "toolward protect --console URL" again`, path)
}

// Save writes the enrolment to its file.
func (e *Enrolment) Save() error {
	// A replaced file keeps its permissions, so any that were widened are narrowed first.
	if err := os.Chmod(e.Path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeJSON(e.Path, e)
}

// Forget deletes the enrolment from this machine.
func (e *Enrolment) Forget() error {
	for _, path := range []string{e.standingPath(), e.SentPath(), e.lockPath()} {
		_ = os.Remove(path) // it may never have been written
	}
	return os.Remove(e.Path)
}

func (e *Enrolment) beside(suffix string) string { return strings.TrimSuffix(e.Path, ".json") + suffix }

func (e *Enrolment) standingPath() string { return e.beside("-list.json") }

func (e *Enrolment) lockPath() string { return e.beside(".lock") }

// SentPath names the file that holds the last inventory that the console took.
func (e *Enrolment) SentPath() string { return e.beside("-sent.json") }

func writeJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}
