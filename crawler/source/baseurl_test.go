package source

import (
	"os/exec"
	"testing"
)

func TestThePublicRegistryIsKnownBehindAMirror(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("npm is not installed")
	}
	const mirror = "http://127.0.0.1:1/mirror"
	t.Setenv("HOME", t.TempDir())
	t.Setenv("npm_config_registry", mirror)
	r, err := NewReader(t.Context(), Config{URLs: URLs{PyPI: mirror}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	public := r.npmDefault()
	if public == "" || registryKey(public) == registryKey(mirror) {
		t.Fatalf("got %q as npm's own default", public)
	}
	packages := []registryPackage{
		{RegistryType: "npm", Identifier: "notes", RegistryBaseURL: public},
		{RegistryType: "pypi", Identifier: "notes", RegistryBaseURL: PublicURLs().PyPI},
	}
	r.markForeign(packages)
	for _, p := range packages {
		if p.foreign {
			t.Errorf("%s is taken for a private registry", p.RegistryBaseURL)
		}
	}
}
