package launch

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
)

var (
	docker = newGrammar(
		`-[itdPqT]+|-[evpuw].+|--(rm|interactive|tty|detach|init|privileged|read-only|quiet(-pull)?|publish-all|no-[a-zA-Z-]+|oom-kill-disable|sig-proxy|replace|build|service-ports|remove-orphans)`,
		`-[itd]*[evpuw]|-[mlhHf]|--(env(-file)?|volume(s-from)?|mount|tmpfs|name|net(work)?|publish|user(ns)?|workdir|entrypoint|platform|pull|add-host|dns|hostname|label|memory|cpus|gpus|device|shm-size|`+
			`pids-limit|ulimit|cap-(add|drop)|security-opt|group-add|ipc|pid|uts|cgroupns|runtime|log-(driver|opt|level)|restart|context|host|file|profile|project-(name|directory))`)
	imageSpec = regexp.MustCompile(`^((?:[a-z0-9.-]+:\d+/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$`)
)

func isContainer(argv []string) bool {
	return len(argv) > 0 && slices.Contains([]string{"docker", "podman", "nerdctl", "docker-compose"}, programName(argv[0]))
}

func (r *reader) readDocker(args []string) {
	r.checkContainer(args) // wherever they stand, since an unknown option hides where the image is
	given, args := docker.options(args)
	compose := r.Program == "docker-compose"
	if len(args) > 0 && (args[0] == "container" || args[0] == "compose") {
		compose = args[0] == "compose"
		given, args = docker.options(args[1:])
	}
	if len(args) == 0 {
		return
	}
	own, rest := docker.options(args[1:])
	for _, variable := range anyOf(own, "-e", "--env") {
		r.assign(variable)
	}
	switch {
	case len(rest) == 0:
	case args[0] == "exec":
		r.leave()
		r.through(rest[1:])
	case args[0] == "run" && compose:
		r.readService(anyOf(given, "-f", "--file"), rest[0])
	case args[0] == "run":
		r.readImage(rest[0])
		inside := reader{left: r.left, elsewhere: true} // its image is the server, but its command may fetch another
		inside.run(slices.Concat(own["--entrypoint"], rest[1:]))
		r.add(inside.Risks...)
	}
}

func (r *reader) readImage(spec string) {
	if m := imageSpec.FindStringSubmatch(spec); m != nil {
		r.Spec, r.Package = spec, catalog.Package{Registry: "oci", Identifier: m[1], Version: cmp.Or(m[3], m[2])}
	}
}

// A service is one container of a Compose file.
type service struct {
	Image       string
	Build       yaml.Node // a folder, or an object with a context
	Privileged  bool
	Pid         string
	CapAdd      []string    `yaml:"cap_add"`
	SecurityOpt []string    `yaml:"security_opt"`
	Volumes     []yaml.Node // each a text, or an object with a source
}

func (r *reader) readService(files []string, name string) {
	if r.Local = true; r.disk == nil {
		return
	}
	if files == nil {
		files = []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml", "compose.override.yaml", "docker-compose.override.yml"}
	}
	for _, file := range files {
		var compose struct{ Services map[string]service }
		text := clientconfig.ReadSmall(r.path(file), maxScript)
		_ = yaml.Unmarshal(text, &compose) // a field of another form is no reason to lose the rest
		s, ok := compose.Services[name]
		if !ok {
			continue
		}
		r.Scripts = append(r.Scripts, string(text))
		r.checkContainer(s.arguments())
		if !s.Build.IsZero() {
			r.readFolder(filepath.Join(filepath.Dir(r.path(file)), field(s.Build, "context")))
		} else if r.Source.Root == "" {
			r.readImage(s.Image)
		}
	}
}

// arguments returns what the service is given of this machine, as "docker run" takes it.
func (s service) arguments() []string {
	args := []string{"--pid=" + s.Pid}
	if s.Privileged {
		args = append(args, "--privileged")
	}
	for _, capability := range s.CapAdd {
		args = append(args, "--cap-add="+capability)
	}
	for _, option := range s.SecurityOpt {
		args = append(args, "--security-opt="+option)
	}
	for _, v := range s.Volumes {
		args = append(args, "--volume="+field(v, "source")+":/")
	}
	return args
}

// field returns a text, or an object's member.
func field(n yaml.Node, key string) string {
	for pair := range slices.Chunk(n.Content, 2) {
		if len(pair) == 2 && pair[0].Value == key {
			return pair[1].Value
		}
	}
	return n.Value
}

// privileges matches the options that let a container act on the machine, with their values.
var privileges = regexp.MustCompile(`^(?i)--(privileged(=true)?|(pid|userns)=host|cap-add=(\w+,)*(cap_)?(all|sys_(admin|module|ptrace|rawio)|dac_read_search)(,\w+)*|` +
	`device=/dev/(k?mem|(s|x?v)d[a-z]\d*|nvme\w+)(:[\w/:]+)?|security-opt=(seccomp|apparmor|systempaths)[=:]unconfined)$`)

var engineSocket = regexp.MustCompile(`(docker|podman|containerd)\.sock(\.raw)?$|docker_engine$|^(/var)?/run/?$`)

func (r *reader) checkContainer(args []string) {
	for i, arg := range args {
		if i+1 < len(args) && !privileges.MatchString(arg) && !strings.Contains(arg, "=") {
			arg += "=" + args[i+1]
		}
		if privileges.MatchString(arg) {
			r.risk(Privileged, catalog.RiskHigh, "Its container is started with "+arg+", which lets it act on this machine.", arg)
		}
	}
	for _, m := range binds(args) {
		if engineSocket.MatchString(m.Host) {
			r.risk(Privileged, catalog.RiskHigh, "Its container is given the container engine's socket, with which it can take over this machine.", m.Host)
		} else {
			r.checkFolder(m.Host, "Its container mounts ")
		}
	}
}
