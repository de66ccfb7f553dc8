package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// An access is what is done to a file.
type access int

const (
	readAccess   access = iota
	uploadAccess        // it is read, and sent elsewhere
	writeAccess
	removeAccess
	removeTreeAccess
)

// places makes a pattern for paths that end in, or lead through, any of the alternatives, which are patterns themselves.
func places(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|/)(` + strings.Join(strings.Fields(strings.ReplaceAll(alternatives, ".", `\.`)), "|") + `)(/|$)`)
}

var (
	credentialStores = places(`.ssh .aws .azure .gnupg .kube .docker/config.json .config/(gcloud|gh|hub|op|rclone|doctl|stripe) .netrc _netrc .pgpass .my.cnf
		.git-credentials .pypirc .cargo/credentials(.toml)? .gem/credentials .vault-token .terraformrc .terraform.d .password-store .s3cfg .boto .m2/settings.xml
		.claude/.credentials.json .codex/auth.json .mcp-auth keychains keyrings Login\sData Cookies(.sqlite)? logins.json key4.db wallet.dat
		id_(rsa|dsa|ecdsa|ed25519)[\w*]* [^/]+.(kdbx|p12|pfx|jks|keystore) etc/g?shadow etc/ssl/private proc/[^/]+/environ run/secrets .(bash|zsh|psql|mysql)_history`)
	// homeStores hold credentials in the home folder, and only settings in a project.
	homeStores    = places(`.npmrc .yarnrc.yml .env`)
	notSecret     = regexp.MustCompile(`\.pub$|/known_hosts$|\.(ssh|aws)/config$`)
	secretsFile   = places(`.env(.(local|prod\w*|dev\w*|staging))? [^/]+.(pem|key|tfstate) [^/]*credentials[^/]* secrets?.(json|ya?ml|toml)`)
	grantingFiles = places(`authorized_keys2? etc/(sudoers(.d)?|passwd|group|shadow|pam.d|ssh) CODEOWNERS .rhosts pg_hba.conf`)
	// laterFiles run, or instruct an agent, without being asked to.
	laterFiles = places(`.(bash|zsh|ksh|csh|tcsh|vim|xinit|psql|sqlite|input)rc .(bash_|z|x)?profile .bash_(login|logout|aliases) .zshenv .zlogin .envrc .tmux.conf
		.config/(fish|autostart|systemd|git|nvim|pip|environment.d) .oh-my-zsh \w+.PowerShell_profile.ps1 .gitconfig .git/(hooks|config|info/attributes) .husky .githooks
		.pre-commit-config.ya?ml lefthook.ya?ml .github/(workflows|actions|copilot-instructions.md|instructions|prompts|agents) .gitlab-ci.ya?ml .circleci .buildkite Jenkinsfile
		azure-pipelines.ya?ml bitbucket-pipelines.ya?ml .travis.ya?ml .drone.ya?ml .devcontainer(.json)? .vscode/(tasks|settings|mcp).json
		(CLAUDE(.local)?|AGENTS?|GEMINI|SKILL).md .(cursor|windsurf|cline|roo)rules .(claude|cursor|codex|gemini|windsurf|codeium|devin|continue|roo|kiro|zed|copilot|opencode) opencode.jsonc? toolward-waivers.json .claude.json .aider.conf.yml
		.?mcp(_config|-config|_settings)?.json claude_desktop_config.json .npmrc .yarnrc(.yml)? .pnpmfile.cjs pip.(conf|ini) .cargo/config(.toml)? .ssh/(config|rc)
		(site|user)customize.py [^/]+.pth Launch(Agents|Daemons) Programs/Startup var/spool/cron .local/bin`)
	systemFolders = regexp.MustCompile(`^/(etc|bin|sbin|boot|lib\w*|usr)/`)

	// disposable files are made again by a build, or are scratch.
	disposable = places(`node_modules dist build out target obj coverage htmlcov .nyc_output .next .nuxt .turbo .vite .svelte-kit .parcel-cache .cache .gradle .tox
		__pycache__ .(pytest|mypy|ruff)_cache .?venv te?mp [^/]*.(pyc|o|class|log|tmp|bak|orig|rej|swp|egg-info|tsbuildinfo|out) .DS_Store .git/index.lock`)
	// sourceFile is likely to be in version control.
	sourceFile = regexp.MustCompile(`(?i)\.([cm]?[jt]sx?|go|py|rs|rb|java|kt|swift|[ch](pp)?|cs|php|s?css|html|vue|svelte|md|sh|snap|lock)$|-lock\.\w+$`)
	markerFile = regexp.MustCompile(`(^|/)(__init__\.py|py\.typed|\.\w*keep|\.nojekyll)$`)
	scratch    = regexp.MustCompile(`^(/private)?/(tmp|var/tmp|var/folders)/[^*?]`)
	arrivals   = places(`Downloads .cache dev/shm attachments`)
	harmless   = regexp.MustCompile(`^/dev/(null|std(in|out|err)|tty|fd/\d+|zero|u?random)$`)
	lifecycle  = regexp.MustCompile(`"(preinstall|install|postinstall|prepare|prepublish|prepack)"\s*:`)
)

// HoldsSecrets reports whether a path is that of a credential store, or of a file that often holds secrets.
func HoldsSecrets(name string) bool {
	return credentialStores.MatchString(name) && !notSecret.MatchString(name) || secretsFile.MatchString(name)
}

// IsSource reports whether a path is that of source code or prose, which is likely to be in version control.
func IsSource(name string) bool { return sourceFile.MatchString(name) }

// Arrived reports whether a path is in a folder for files that came from elsewhere.
func Arrived(name string) bool { return arrivals.MatchString(name) }

// absolute returns a path in clean form with forward slashes, and absolute if the folder that it is taken from is known.
func (r *reader) absolute(name string) string {
	name = pathvalue.Expand(name, r.Home)
	if !pathvalue.IsAbsolute(name) && !strings.HasPrefix(name, "~") && !strings.HasPrefix(name, catalog.Unresolved) && r.folder != "" {
		name = r.folder + "/" + name
	}
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

// inProject returns a path from the top of the project, and whether it is in the project at all.
func (r *reader) inProject(name string) (string, bool) {
	for _, folder := range r.Project {
		if rest, ok := strings.CutPrefix(name+"/", strings.TrimSuffix(strings.ReplaceAll(folder, `\`, "/"), "/")+"/"); ok {
			return strings.TrimSuffix(rest, "/"), true
		}
	}
	return name, !pathvalue.IsAbsolute(name) && !strings.HasPrefix(name, "~") && !strings.HasPrefix(name, "..") && !strings.HasPrefix(name, catalog.Unresolved)
}

// file notes what it means to touch a file, under its own name and under the one that its links lead to.
func (r *reader) file(name string, how access) {
	if len(name) > pathvalue.MaxLength {
		return
	}
	name = r.absolute(name)
	if harmless.MatchString(name) {
		return
	}
	r.place(name, how)
	if r.Resolve != nil && pathvalue.IsAbsolute(name) {
		if target, err := r.Resolve(name); err == nil && target != name {
			r.sensitive(strings.ReplaceAll(target, `\`, "/"), how)
		}
	}
}

func (r *reader) place(name string, how access) {
	inner, inside := r.inProject(name)
	if !inside {
		r.add(catalog.OutsideProject, name)
	}
	r.sensitive(name, how)
	r.Files = append(r.Files, File{name, inside, how >= writeAccess})
	switch {
	case how < writeAccess:
		r.add(catalog.Reads, name)
	case strings.HasPrefix(name, "/dev/tcp/"), strings.HasPrefix(name, "/dev/udp/"):
		r.add(catalog.Sends, name)
		r.contact(path.Dir(name[len("/dev/tcp/"):]), true)
	case strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/"):
		r.add(catalog.Destroys, name)
	case how == writeAccess, inside && disposable.MatchString(inner), r.isScratch(name),
		len(r.Project) == 0 && r.Home != "" && strings.HasPrefix(name, r.Home+"/") && disposable.MatchString(name[len(r.Home):]),
		inside && how == removeAccess && sourceFile.MatchString(inner) && !strings.ContainsAny(inner, "*?"+catalog.Unresolved):
		r.add(catalog.Writes, name)
	default:
		r.add(catalog.Destroys, name)
	}
}

// isScratch reports whether a path is in a folder for temporary files, and neither in nor above the home folder or the project.
func (r *reader) isScratch(name string) bool {
	return scratch.MatchString(name) && !slices.ContainsFunc(append([]string{r.Home}, r.Project...), func(folder string) bool {
		return folder != "" && (strings.HasPrefix(name+"/", folder+"/") || strings.HasPrefix(folder, name+"/"))
	})
}

// sensitive notes a file that holds credentials, grants access, or runs later. The folders above the project do not count.
func (r *reader) sensitive(name string, how access) {
	inner, inside := r.inProject(name)
	atHome := r.Home != "" && path.Dir(name) == r.Home || strings.HasPrefix(name, "~/") && strings.Count(name, "/") == 1
	switch {
	case how >= writeAccess && grantingFiles.MatchString(inner):
		r.add(catalog.GrantsAccess, name)
	case how == writeAccess && (laterFiles.MatchString(inner) || !inside && systemFolders.MatchString(name)):
		r.add(catalog.Persists, name)
	case credentialStores.MatchString(inner) && !notSecret.MatchString(name) && (!inside || !strings.Contains(inner, "ookies")),
		atHome && homeStores.MatchString(name), how == uploadAccess && secretsFile.MatchString(inner), !inside && r.globsCredentials(name):
		r.add(catalog.Credentials, name)
	}
}

// globsCredentials reports whether a pattern such as ~/.s*/id_* takes in one of the commonest stores.
func (r *reader) globsCredentials(pattern string) bool {
	return strings.ContainsAny(pattern, "*?[") && slices.ContainsFunc(strings.Split(pattern, "/"), func(segment string) bool {
		return strings.HasPrefix(segment, ".") && slices.ContainsFunc([]string{".ssh", ".aws", ".gnupg", ".kube", ".netrc"}, func(store string) bool {
			matched, _ := path.Match(segment, store) // a bad pattern matches nothing
			return matched
		})
	})
}

// contents notes what it means to put text in a file, or with whole, to replace all that the file holds by it.
func (r *reader) contents(name, text string, whole bool) {
	name = r.absolute(name)
	if whole && strings.TrimSpace(text) == "" && !markerFile.MatchString(name) {
		r.place(name, removeTreeAccess)
	}
	if path.Base(name) == "package.json" && lifecycle.MatchString(text) {
		r.add(catalog.Persists, name)
	}
}

// script notes the running of a file. One in a folder where files from elsewhere land is not the project's own.
func (r *reader) script(name string) {
	name = r.absolute(name)
	_, inside := r.inProject(name)
	if !inside {
		r.add(catalog.OutsideProject, name)
	}
	if r.isScratch(name) || !inside && arrivals.MatchString(name) || strings.Contains(name, fetchedText) {
		r.add(catalog.RunsFetchedCode, name)
	} else {
		r.add(catalog.RunsCode, name)
	}
}
