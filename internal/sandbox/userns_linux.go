package sandbox

import (
	"fmt"
	"io/fs"
	"strings"
)

// whyNoNamespaces names the kernel setting, under /proc/sys, that keeps bwrap from making a user namespace, and the remedy.
func whyNoNamespaces(settings fs.FS, bwrap string) string {
	is := func(name, value string) bool {
		text, _ := fs.ReadFile(settings, name) // most kernels lack some of them
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case is("user/max_user_namespaces", "0"):
		return "this system allows no user namespaces. To allow them, run: sudo sysctl user.max_user_namespaces=15000"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "this system allows user namespaces only to root. To allow them, run: sudo sysctl kernel.unprivileged_userns_clone=1"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return fmt.Sprintf("AppArmor keeps programs without a profile from using user namespaces, as on Ubuntu 24.04 and later. To give bubblewrap one, run:\n"+
			"    echo 'abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap\n"+
			"    sudo apparmor_parser -r /etc/apparmor.d/bwrap", bwrap)
	}
	return "it needs version 0.8 or later, and a system that lets it create user namespaces"
}
