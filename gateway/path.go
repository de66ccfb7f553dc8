package gateway

import "slices"

// A stage is how far a call has come.
type stage int

const (
	arrived  stage = iota // it is authenticated and parsed, and counts as in flight
	defined               // the definition of its tool is at hand
	decided               // it needs no more than to be recorded
	answered              // the server has responded
	read                  // the response is as the client is to see it
)

// advance is the path of every request, from arrival to response. It takes calls from a stage as far as they
// can go without waiting. A step that has to wait keeps its call, and advances it from the next stage later.
func (s *session) advance(from stage, calls ...*call) {
	switch from {
	case arrived:
		calls = onward(calls, (*call).findDefinition) // may wait for the server's list of tools
		fallthrough
	case defined:
		s.gateway.recall(calls)
		for _, c := range calls {
			c.judge()
			c.judgeInput()
			c.concealRecord()
		}
		calls = onward(calls, (*call).awaitApproval) // may wait for a person, and then arrives again
		fallthrough
	case decided:
		calls = s.gateway.admit(calls) // records them and reserves their charges in one write, and answers the denied
		s.forward(calls)               // each then waits for the server

	case answered:
		s.gateway.remember(calls)                 // masks their secrets, and stores what they show in one write
		calls = onward(calls, (*call).readResult) // may go on beside the server's stream, which it must not hold up
		fallthrough
	case read:
		for _, c := range calls {
			c.deliver()
		}
	}
}

// onward applies a step to each call in order, and returns those that the step has not kept.
func onward(calls []*call, step func(*call) (goesOn bool)) []*call {
	return slices.DeleteFunc(calls, func(c *call) bool { return !step(c) })
}

// resume advances calls that have waited, under the grant and the policy of this moment.
func (s *session) resume(from stage, calls ...*call) {
	s.advance(from, onward(calls, func(c *call) bool {
		c.inline = false
		valid := c.reauthenticate()
		if !valid {
			s.advance(decided, c)
		}
		return valid
	})...)
}
