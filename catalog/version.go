package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// CompareVersions orders semantic versions and Python's, such as 2.0b1, 1.4.post1 and 2025.1.3.7.
// Those that are neither come before the rest, in the order of their text, the empty one first.
func CompareVersions(a, b string) int {
	if a == b {
		return 0
	}
	va, vb := parseVersion(a), parseVersion(b)
	switch {
	case va.base != nil && vb.base != nil:
		return cmp.Or(va.base.Compare(vb.base), slices.Compare(va.further, vb.further), cmp.Compare(va.post, vb.post))
	case va.base != nil:
		return 1
	case vb.base != nil:
		return -1
	}
	return strings.Compare(a, b)
}

// A version is a semantic version, with what Python's can say beyond it.
type version struct {
	base    *semver.Version // nil if the text is no version
	further []int           // the numbers after the third
	post    int             // 0, or one more than the number of a post-release
}

var pythonVersion = regexp.MustCompile(`^v?(\d+(?:\.\d+){0,2})((?:\.\d+)*)(?:(a|b|rc)(\d+))?(?:\.post(\d+))?(?:\.dev(\d+))?(?:\+[\w.]+)?$`)

func parseVersion(text string) (v version) {
	if base, err := semver.NewVersion(text); err == nil {
		return version{base: base}
	}
	m := pythonVersion.FindStringSubmatch(text)
	if m == nil {
		return v
	}
	release, further, stage, number, post, dev := m[1], m[2], m[3], m[4], m[5], m[6]
	switch {
	case stage != "":
		release += "-" + stage + "." + number
	case dev != "" && post == "":
		release += "-0." + dev // before every stage
	}
	v.base, _ = semver.NewVersion(release)
	for _, digits := range strings.Split(further, ".")[1:] {
		n, _ := strconv.Atoi(digits)
		v.further = append(v.further, n)
	}
	if n, err := strconv.Atoi(post); err == nil {
		v.post = n + 1
	}
	return v
}
