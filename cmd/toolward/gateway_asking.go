package main

import (
	"fmt"
	"time"

	"github.com/gen2brain/beeep"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// askThePerson puts a standalone gateway's questions where its one user is: in the client, or else on the desktop.
func (s *standalone) askThePerson(f *gatewayFlags, file *gateway.PolicyFile) {
	s.config.ElicitEffects = !s.cmd.Flag("elicit").Changed
	s.config.Remember = func(rules []policy.EffectRule) error {
		for i := range rules {
			rules[i].Description = "Approved for always on " + time.Now().Format(time.DateOnly) + "."
		}
		err := file.Edit(func(path string) error {
			return editPolicy(path, func(doc *policy.Document) error { doc.Effects = append(doc.Effects, rules...); return nil })
		})
		if err == nil {
			s.config.Log.Info(`calls like this are allowed from now on; "toolward policy forget" undoes that`, "policy", f.policy)
		}
		return err
	}
	if f.notify && f.front.listen == "" {
		beeep.AppName = "Toolward"
		// The text holds nothing from the arguments, which may be secret, and no markup from the server.
		s.config.Notify = func(a audit.Approval) {
			text := fmt.Sprintf("A call on %s is waiting. To see it, run: %s", plain.Line(a.Server), suggestedCommand(s.cmd, "approvals"))
			if err := beeep.Notify("Toolward needs your approval", text, ""); err != nil {
				s.config.Log.Debug("no desktop notification was shown", "error", err)
			}
		}
	}
}
