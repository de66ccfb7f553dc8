package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A container isolates with Podman or Docker, whose command lines agree in all that is used here.
type container struct {
	engine string // "podman" or "docker"
	path   string
	image  string
}

func openContainer(ctx context.Context, engine, image string) (Backend, error) {
	path, err := exec.LookPath(engine)
	if err != nil {
		return nil, fmt.Errorf("not installed; install it, then run: %s pull %s", engine, image)
	}
	if strings.HasPrefix(image, "-") {
		return nil, fmt.Errorf("%q is not the name of an image", image)
	}
	if _, err := output(exec.CommandContext(ctx, path, "version")); err != nil {
		return nil, fmt.Errorf("its engine is not running: %w", err)
	}
	if _, err := output(exec.CommandContext(ctx, path, "image", "inspect", image)); err != nil {
		return nil, fmt.Errorf("the image is missing; run: %s pull %s", engine, image)
	}
	c := container{engine: engine, path: path, image: image}
	if err := trial(ctx, c); err != nil {
		return nil, fmt.Errorf("cannot start a container (Podman also needs the package catatonit): %w", err)
	}
	return c, nil
}

func (c container) Name() string { return c.engine }
func (container) Native() bool   { return false }

func (c container) Prepare(s Spec) (Launch, error) {
	mounts, err := s.allMounts()
	if err != nil {
		return Launch{}, err
	}
	label := "toolward.sandbox=" + rand.Text()
	args := []string{
		c.path, "run", "--rm", "--interactive", "--init", "--pull=never", "--log-driver=none", "--label=" + label,
		"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--workdir=" + inside(cmp.Or(s.Dir, home)),
	}
	args = slices.Concat(args, c.engineArgs(), containerLimits(s.Limits.orDefault()))
	if !slices.ContainsFunc(mounts, func(m mount) bool { return m.target == home }) {
		args = append(args, fmt.Sprintf("--tmpfs=%s:rw,exec,nosuid,nodev,mode=1777,size=%d", home, s.Limits.orDefault().Scratch))
	}
	if !s.Network {
		args = append(args, "--network=none")
	}
	for _, m := range mounts {
		if strings.ContainsAny(m.source+m.target, ",\"\n") {
			return Launch{}, errors.New("a container cannot show a path with a comma, quote or line break in it: " + m.target)
		}
		option := "--mount=type=bind,source=" + m.source + ",target=" + inside(m.target)
		if m.empty {
			option = "--mount=type=tmpfs,target=" + inside(m.target)
			if c.engine == "podman" {
				option += ",notmpcopyup" // or it would start as a copy of what it hides
			}
		}
		if !m.writable {
			option += ",readonly"
		}
		args = append(args, option)
	}
	// Given a name alone, the engine takes the value from its own environment.
	for _, entry := range slices.Concat(s.fixed(), s.PassEnv) {
		args = append(args, "--env="+entry)
	}
	command := commandInside(s.Command, mounts)
	args = slices.Concat(args, []string{"--entrypoint=" + command[0], c.image}, command[1:])
	// Podman leaves a file named "oom" where it was started when a container runs out of memory.
	return Launch{Command: args, Env: append(os.Environ(), s.passed()...), dir: os.TempDir(), remove: func() { c.remove(label) }}, nil
}

// engineArgs choose the user, and turn off Podman's extra writable folders and its copying of proxy settings.
func (c container) engineArgs() []string {
	uid, gid := os.Geteuid(), os.Getegid()
	ordinary := uid > 0 // Windows has no ids, and reports -1
	if !ordinary {
		uid, gid = nobody, nobody
	}
	args := []string{fmt.Sprintf("--user=%d:%d", uid, gid)}
	if c.engine == "podman" {
		args = append(args, "--read-only-tmpfs=false", "--http-proxy=false")
		if ordinary {
			args = append(args, "--userns=keep-id")
		}
	}
	return args
}

func containerLimits(l Limits) []string {
	args := []string{
		fmt.Sprint("--memory=", l.Memory), fmt.Sprint("--memory-swap=", l.Memory), fmt.Sprint("--pids-limit=", l.Processes),
		fmt.Sprint("--shm-size=", l.Scratch),
		// The engines' defaults for the last two are more than some hosts have to give.
		"--ulimit=core=0:0", "--ulimit=nofile=4096:4096", fmt.Sprintf("--ulimit=nproc=%[1]d:%[1]d", max(l.Processes, 4096)),
	}
	if l.CPU > 0 {
		args = append(args, fmt.Sprintf("--ulimit=cpu=%[1]d:%[1]d", l.cpuSeconds()))
	}
	return args
}

// commandInside rewrites the paths in a command for the container. Node and Python are the image's own.
func commandInside(command []string, mounts []mount) []string {
	command = slices.Clone(command)
	for i, arg := range command {
		if slices.ContainsFunc(mounts, func(m mount) bool { return Within(m.target, arg) }) {
			command[i] = inside(arg)
		}
	}
	if name := runtimeOf(command[0]); name != "" {
		command[0] = map[string]string{"node": "node", "python": "python3"}[name]
	}
	return command
}

// inside returns the name of a path in a container: the same, but that C:\notes becomes /c/notes.
func inside(path string) string {
	if volume := filepath.VolumeName(path); len(volume) == 2 {
		return "/" + strings.ToLower(volume[:1]) + filepath.ToSlash(path[2:])
	}
	return filepath.ToSlash(path)
}

// remove ends the containers with the label: killing an engine's client leaves its container running.
func (c container) remove(label string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	list, _ := output(exec.CommandContext(ctx, c.path, "ps", "--all", "--quiet", "--filter=label="+label))
	if ids := strings.Fields(list); len(ids) > 0 {
		// Either may find that a container has just gone by itself.
		_ = exec.CommandContext(ctx, c.path, append([]string{"kill"}, ids...)...).Run()
		_ = exec.CommandContext(ctx, c.path, append([]string{"rm", "--force"}, ids...)...).Run()
	}
}
