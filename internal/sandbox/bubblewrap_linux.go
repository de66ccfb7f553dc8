package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// systemFiles are what programs need from /etc, and networkFiles what they need to look up names.
var (
	systemFiles = []string{
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/os-release", "/etc/mime.types", "/etc/fonts",
		"/etc/passwd", "/etc/group", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf",
		"/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/crypto-policies",
	}
	networkFiles = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"}
)

// bubblewrap isolates with Linux namespaces. Its fields are the paths of the programs that it needs.
type bubblewrap struct {
	bwrap   string
	prlimit string
	setpriv string // only when we are root
}

func openBubblewrap(ctx context.Context) (Backend, error) {
	var b bubblewrap
	var err, rootErr error
	if b.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return nil, errors.New("not installed; install the package bubblewrap (apt, dnf, pacman), version 0.8 or later")
	}
	if os.Geteuid() == 0 {
		b.setpriv, rootErr = exec.LookPath("setpriv")
	}
	if b.prlimit, err = exec.LookPath("prlimit"); err != nil || rootErr != nil {
		return nil, errors.New("needs prlimit and setpriv; install the package util-linux")
	}
	if err := trial(ctx, b); err != nil {
		return nil, fmt.Errorf("%w; %s", err, whyNoNamespaces(os.DirFS("/proc/sys"), b.bwrap))
	}
	return b, nil
}

func (bubblewrap) Name() string { return "bubblewrap" }
func (bubblewrap) Native() bool { return true }

func (b bubblewrap) Prepare(s Spec) (Launch, error) {
	s, searchPath, err := withProgram(s)
	if err != nil {
		return Launch{}, err
	}
	if !withinAny(systemDirs, b.prlimit) {
		s.ReadOnly = append(s.ReadOnly, b.prlimit)
	}
	mounts, err := s.allMounts()
	if err != nil {
		return Launch{}, err
	}
	var dropRoot []string
	if b.setpriv != "" {
		dropRoot, mounts = b.dropRoot(mounts)
	}
	command := slices.Concat(dropRoot,
		[]string{b.bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session", "--hostname", "sandbox"},
		networkArgs(s.Network), fileArgs(mounts, s.Limits.orDefault()), envArgs(s.fixed("PATH="+searchPath)),
		[]string{"--chdir", cmp.Or(s.Dir, home), "--", b.prlimit}, limitArgs(s.Limits.orDefault()), []string{"--"}, s.Command)
	// bwrap's own environment can be read from inside, so it is given no more than the program is.
	return Launch{Command: command, Env: s.passed()}, nil
}

// dropRoot returns a command prefix that gives up root, which inside a user namespace
// would still own root's files and be exempt from the limit on processes.
//
// Mounts under a folder that only root may enter, such as /root, are first
// moved to a place that the user can reach, in a mount namespace of their own.
func (b bubblewrap) dropRoot(mounts []mount) (prefix []string, moved []mount) {
	const stage = "/dev/shm"
	id := strconv.Itoa(nobody)
	prefix = []string{b.setpriv, "--reuid", id, "--regid", id, "--clear-groups", "--no-new-privs", "--pdeathsig", "KILL", "--"}
	if !slices.ContainsFunc(mounts, func(m mount) bool { return !nobodyReaches(m.source) }) {
		return prefix, mounts
	}
	// This bwrap may not signal the other user's processes, so it is the end of its process namespace that ends them.
	// The kernel lets the inner one mount /proc only if an uncovered one is in sight, as the copy in the stage is.
	staging := []string{
		b.bwrap, "--die-with-parent", "--unshare-pid", "--cap-add", "ALL", "--dev-bind", "/", "/",
		"--proc", "/proc", "--tmpfs", stage, "--bind", "/proc", stage + "/proc",
	}
	for i, m := range mounts {
		place := filepath.Join(stage, strconv.Itoa(i))
		staging = append(staging, "--bind", m.source, place)
		m.source = place
		moved = append(moved, m)
	}
	return slices.Concat(staging, []string{"--"}, prefix), moved
}

func networkArgs(network bool) []string {
	if !network {
		return nil
	}
	return append(bindIfPresent(networkFiles), "--share-net")
}

// fileArgs builds the file system. The only writable places are the mounts that say so, and two of bounded size.
func fileArgs(mounts []mount, limits Limits) []string {
	var args, sealed []string
	for _, dir := range systemDirs {
		if link, err := os.Readlink(dir); err == nil {
			args = append(args, "--symlink", link, dir)
		} else {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	args = append(args, bindIfPresent(systemFiles)...)
	size := strconv.FormatInt(limits.Scratch, 10)
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--size", size, "--tmpfs", "/dev/shm", "--size", size, "--tmpfs", home)
	for _, m := range mounts {
		switch {
		case m.empty:
			args, sealed = append(args, "--tmpfs", m.target), append(sealed, "--remount-ro", m.target)
		case m.writable:
			args = append(args, "--bind", m.source, m.target)
		default:
			args = append(args, "--ro-bind", m.source, m.target)
		}
	}
	return slices.Concat(args, sealed, []string{"--remount-ro", "/dev", "--remount-ro", "/"})
}

func bindIfPresent(paths []string) (args []string) {
	for _, path := range paths {
		args = append(args, "--ro-bind-try", path, path)
	}
	return args
}

func envArgs(env []string) (args []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		args = append(args, "--setenv", name, value)
	}
	return args
}

// limitArgs are for prlimit, which runs inside so that the processes counted are the sandbox's own.
// Memory is limited as data, since Node reserves far more address space than it uses.
func limitArgs(l Limits) []string {
	args := []string{"--core=0", fmt.Sprint("--data=", l.Memory), fmt.Sprint("--nproc=", l.Processes)}
	if l.CPU > 0 {
		args = append(args, fmt.Sprint("--cpu=", l.cpuSeconds()))
	}
	return args
}
