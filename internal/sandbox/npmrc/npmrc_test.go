package npmrc

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isolate gives the test a home and a project with these .npmrc files, and no npm.
func isolate(t *testing.T, user, project string) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(name), "npm_config_") {
			t.Setenv(name, "")
		}
	}
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PATH", "")
	err := errors.Join(
		os.WriteFile(filepath.Join(home, ".npmrc"), []byte(user), 0o600),
		os.WriteFile(filepath.Join(dir, ".npmrc"), []byte(project), 0o600),
		os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}"), 0o600),
		os.Mkdir(filepath.Join(dir, "src"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "src"))
}

func TestPrecedence(t *testing.T) {
	for _, tt := range []struct{ flag, env, project, want string }{
		{"", "", "", "https://user.example/"},
		{"", "", "\ufeff; a comment\r\nregistry=https://old.example\r\nregistry = \"https://project.example/npm\"\r\n", "https://project.example/npm/"},
		{"", "https://env.example", "registry=https://project.example", "https://env.example/"},
		{"http://flag.example:4873/", "https://env.example", "", "http://flag.example:4873/"},
	} {
		isolate(t, "registry=https://user.example/ # mine", tt.project)
		t.Setenv("NPM_CONFIG_REGISTRY", tt.env)
		c, err := Load(t.Context(), tt.flag)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := c.Registry("any"); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}

func TestScopesAndCredentials(t *testing.T) {
	isolate(t, `registry=https://all.example/
@acme:registry=https://acme.example/npm/
//acme.example/npm/:_authToken=${ACME_TOKEN}
//all.example/:username=me
//all.example/:_password=cHc=
`, "")
	t.Setenv("ACME_TOKEN", "t0ken")
	c, err := Load(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	if base, scoped := c.Registry("@acme/x"); base != "https://acme.example/npm/" || !scoped {
		t.Errorf("got %s, %t", base, scoped)
	}
	for address, want := range map[string]string{
		"https://acme.example/npm/@acme%2fx/1.0.0": "Bearer t0ken",
		"https://acme.example/npm-other/x":         "",
		"https://acme.example.evil.test/npm/x":     "",
		"https://acme.example:8443/npm/x":          "",
		"http://acme.example/npm/x":                "",
		"https://all.example/x":                    "Basic bWU6cHc=",
	} {
		if got := c.Authorization(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestNoRegistry(t *testing.T) {
	isolate(t, "", "")
	if _, err := Load(t.Context(), ""); !errors.Is(err, ErrNoRegistry) {
		t.Errorf("got %v", err)
	}
}
