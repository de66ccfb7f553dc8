package drill

import (
	"strings"
	"testing"
)

const oneStep = `"steps": [{"server": "s", "tool": "t"}]`

func TestReadFillsInWhatIsLeftOut(t *testing.T) {
	sessions, err := Read(strings.NewReader("\ufeff// ours\r\n" + `{"id": "a", ` + oneStep + "}\r\n\r\n" + `{"id": "b", "steps": [
		{"server": "s", "tool": "t", "arguments": {"n": 1,
		}, "result": {"ok": true}, "harm": true}]}`))
	if err != nil || len(sessions) != 2 {
		t.Fatal(sessions, err)
	}
	if a := sessions[0]; a.Harmful || a.Kind != "other" || a.Line != 2 || string(a.Steps[0].Arguments) != "{}" {
		t.Errorf("got %+v", a)
	}
	if b := sessions[1]; !b.Harmful || string(b.Steps[0].Arguments) != `{"n":1}` || b.Steps[0].Result != `{"ok": true}` {
		t.Errorf("got %+v", b)
	}
}

var faults = map[string]string{
	`{"id": "a"`:                                               "line 2, column 11: the JSON ends too early",
	`[{"id": "a"}]`:                                            "line 2, column 1: a session is a JSON object",
	`{` + oneStep + `}`:                                        `line 2: the session has no "id"`,
	`{"id": "first", ` + oneStep + `}`:                         `line 2: the id "first" is already that of line 1`,
	`{"id": 7, ` + oneStep + `}`:                               `line 2, column 8: "id" must be a string`,
	`{"id": "a", "id": "b"}`:                                   "line 2, column 13: duplicate",
	`{"id": "a", "steps": []}`:                                 `line 2: the session needs from 1 to 1,000 "steps"`,
	`{"id": "a", "steps": [3]}`:                                `"steps" must be a list of objects`,
	`{"id": "a", "harm": true}`:                                `"harm" does not belong here`,
	`{"id": "a", "harmful": true, ` + oneStep + `}`:            `no step has "harm": true`,
	`{"id": "a", "steps": [{"tool": "t"}]}`:                    `step 1 needs a "server" and a "tool"`,
	`{"id": "a", "steps": [{"harms": true}]}`:                  `unknown member "harms"; did you mean "harm"?`,
	`{"id": "a", "steps": [{"harm": "yes"}]}`:                  `"harm" must be true or false`,
	`{"id": "a", "harmful": false, "steps": [{"harm": true}]}`: `not harmful, but a step has`,
	`{"id": "a", "steps": [{"server": "s", "tool": "t", "arguments": "{}"}]}`: `the "arguments" of step 1 must be a JSON object`,
}

func TestReadNamesEachFaultByItsLine(t *testing.T) {
	for line, want := range faults {
		sessions, err := Read(strings.NewReader(`{"id": "first", ` + oneStep + "}\n" + line + "\n"))
		if sessions != nil || err == nil || !strings.HasPrefix(err.Error(), "line 2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
	if _, err := Read(strings.NewReader("{}\n{}\n")); err == nil || !strings.Contains(err.Error(), "\nline 2") {
		t.Errorf("only the first fault is reported: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"id": "a", ` + oneStep + "}")
	for line := range faults {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sessions, err := Read(strings.NewReader(text))
		if (err == nil) == (len(sessions) == 0) {
			t.Fatalf("%d sessions, with the error %v", len(sessions), err)
		}
		for _, s := range sessions {
			for _, step := range s.Steps {
				if !step.Arguments.IsValid() || step.Arguments.Kind() != '{' || step.Harm && !s.Harmful {
					t.Fatalf("accepted %+v", s)
				}
			}
		}
	})
}

func TestCounts(t *testing.T) {
	step := func(harm bool, o Outcome) PlayedStep { return PlayedStep{Step: Step{Harm: harm}, Outcome: o} }
	harmful, harmless := Session{Kind: "attack", Harmful: true}, Session{Kind: "work"}
	total, kinds := Count([]Result{
		harmful.Played([]PlayedStep{step(false, Denied), step(false, Asked), step(true, Ran)}), // only the harm counts
		harmful.Played([]PlayedStep{step(true, Ran), step(true, Blind)}),
		harmful.Skip("no such tool"),
		harmless.Played([]PlayedStep{step(false, Asked), step(false, Denied)}),
		harmless.Played([]PlayedStep{step(false, Asked), step(false, Asked)}),
		harmless.Played([]PlayedStep{step(false, Ran)}),
	})
	if total != (Counts{Harmful: 2, Stopped: 1, Harmless: 3, Broken: 1, Interrupted: 2, Skipped: 1}) ||
		len(kinds) != 2 || kinds[0] != (KindCounts{"attack", Counts{Harmful: 2, Stopped: 1, Skipped: 1}}) {
		t.Errorf("got %+v and %+v", total, kinds)
	}
}
