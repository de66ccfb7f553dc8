package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestARefusedNamespaceIsExplained(t *testing.T) {
	for setting, want := range map[string]string{
		"kernel/apparmor_restrict_unprivileged_userns=1": "profile bwrap /opt/bwrap flags=(unconfined) { userns, }",
		"kernel/apparmor_restrict_unprivileged_userns=0": "version 0.8",
		"kernel/unprivileged_userns_clone=0":             "unprivileged_userns_clone=1",
		"user/max_user_namespaces=0":                     "max_user_namespaces=15000",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := whyNoNamespaces(fstest.MapFS{name: {Data: []byte(value + "\n")}}, "/opt/bwrap"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", setting, got, want)
		}
	}
}
